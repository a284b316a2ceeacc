"""The C++ that the assembler, ptoas, generates for each kernel. It is parsed as text, and never compiled or run."""
