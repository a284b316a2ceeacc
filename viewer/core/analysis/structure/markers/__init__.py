"""What a trace itself says of its model: steps, annotations, modules, autograd and scopes."""
