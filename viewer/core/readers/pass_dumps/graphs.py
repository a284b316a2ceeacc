"""Reads one of the CANN compiler's dumps: a single function, laid out like `program.json`."""

from pathlib import Path
from typing import Any

import msgspec

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.pass_dumps import Attached, DumpedGraph, DumpedOperation, DumpedTensor, GraphLevel
from viewer.core.progress import blocks
from viewer.core.readers.json_scan import too_deep
from viewer.core.readers.pypto import program_json as stored
from viewer.core.readers.pypto.program_pipes import PIPES_BY_NUMBER

_LEVELS = {0: GraphLevel.TENSOR, 1: GraphLevel.TILE, 2: GraphLevel.EXECUTE, 3: GraphLevel.BLOCK}
_SAID_ELSEWHERE = ("opmagic", "opcode", "ioperands", "ooperands", "magic", "rawmagic", "kind", "static")
"""`static` repeats other fields."""
_RECORDS_AT_ONCE = 256
_OPERATION = msgspec.json.Decoder(stored.Operation, strict=False)
_TENSOR = msgspec.json.Decoder(stored.JsonTensor, strict=False)
_RAW_TENSOR = msgspec.json.Decoder(stored.RawTensor, strict=False)
_FIELDS = msgspec.json.Decoder(dict[str, Any])


class _DumpedRecords(msgspec.Struct):
    """Its records stay undecoded, as decoding them all in one call would stall the window."""

    operations: list[msgspec.Raw]
    graphtype: int | None = None
    tensors: list[msgspec.Raw] = []
    rawtensors: list[msgspec.Raw] = []


class _DumpFile(msgspec.Struct):
    functions: list[_DumpedRecords]


def parse_graph(path: Path, text: bytes) -> DumpedGraph:
    """Nothing is salvaged from a damaged dump: what was lost would look as if a pass had removed it."""
    try:
        functions = msgspec.json.decode(text, type=_DumpFile, strict=False).functions
        if len(functions) != 1:
            raise InputError(path, Message("it holds {count:,} functions, and a dump has one", count=len(functions)))
        return _graph(path, functions[0])
    except msgspec.ValidationError as error:
        raise InputError(path, Message("it does not have the expected layout: {error}", error=error)) from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(path, Message("it is not valid JSON: {error}", error=error)) from error
    except RecursionError as error:
        raise too_deep(path, text) from error


def _graph(path: Path, function: _DumpedRecords) -> DumpedGraph:
    storage = {_RAW_TENSOR.decode(record).rawmagic: record for record in function.rawtensors}
    tensors: dict[int, DumpedTensor] = {}
    for block in blocks(len(function.tensors), _RECORDS_AT_ONCE):
        tensors |= {tensor.magic: tensor for tensor in (_tensor(function.tensors[row], storage) for row in block)}
    operations: dict[int, DumpedOperation] = {}
    for block in blocks(len(function.operations), _RECORDS_AT_ONCE):
        operations |= {each.magic: each for each in (_operation(function.operations[row], tensors) for row in block)}
    if len(operations) < len(function.operations):
        raise InputError(path, N_("two of its operations have the same opmagic"))
    level = GraphLevel.OTHER if function.graphtype is None else _LEVELS.get(function.graphtype, GraphLevel.OTHER)
    return DumpedGraph(level, operations)


def _tensor(record: msgspec.Raw, storage: dict[int, msgspec.Raw]) -> DumpedTensor:
    tensor, fields = _TENSOR.decode(record), _FIELDS.decode(record)
    raw = stored.RawTensor(tensor.rawtensor)
    if tensor.rawtensor in storage:
        raw, fields = _RAW_TENSOR.decode(storage[raw.rawmagic]), _FIELDS.decode(storage[raw.rawmagic]) | fields
    dtype, memory = stored.DTYPES.get(raw.datatype, ("", 0))[0], stored.MEMORIES.get(tensor.memory, "")
    if dtype:
        fields["datatype"] = dtype
    if memory and tensor.mem_type and fields.get("mem_type") == {"asis": tensor.memory, "tobe": tensor.memory}:
        fields["mem_type"] = memory
    return DumpedTensor(tensor.magic, raw.symbol, tensor.shape, dtype, memory, _record(fields))


def _operation(record: msgspec.Raw, tensors: dict[int, DumpedTensor]) -> DumpedOperation:
    operation = _OPERATION.decode(record)
    inputs, outputs = (
        tuple(tensors.get(magic) or DumpedTensor(magic, "", (), "", "", b"{}") for magic in magics)
        for magics in (operation.ioperands, operation.ooperands)
    )
    attached = None
    if operation.opcode.endswith("_ALLOC") or not (inputs or outputs or operation.calleehash):
        attached = Attached.AFTER_PREVIOUS if operation.opcode.endswith("SYNC_SRC") else Attached.BEFORE_NEXT
    return DumpedOperation(
        operation.opmagic,
        operation.opcode,
        operation.source,
        inputs,
        outputs,
        _record(_FIELDS.decode(record)),
        attached,
        _pipes(operation),
        str(operation.calleehash or ""),
    )


def _pipes(operation: stored.Operation) -> str:
    queue, is_flag = operation.sync_queue, "SYNC_" in operation.opcode
    if queue is None or not (is_flag or operation.opcode.startswith("BAR.")):
        return ""
    numbers = (queue.pipe_id, queue.trig_pipe) if is_flag else (queue.pipe_id,)
    names = [PIPES_BY_NUMBER[number].name for number in numbers if number in PIPES_BY_NUMBER]
    return "→".join(names) if len(names) == len(numbers) else ""


def _record(fields: dict[str, Any]) -> bytes:
    """In one spelling, so that equal bytes mean equal fields."""
    return msgspec.json.encode({key: fields[key] for key in fields if key not in _SAID_ELSEWHERE}, order="sorted")
