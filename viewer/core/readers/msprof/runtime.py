"""The names of CANN's calls, and of what they put on the device's streams."""

from dataclasses import replace

from viewer.core.readers.spellings import FRAMEWORK

NAMES = replace(
    FRAMEWORK,
    call=r"^(AscendCL|Runtime|Node|HCCL|Model|GE)@|^acl(rt|mdl|op)|^launch$",
    device_sync=r"SynchronizeDevice|DeviceSynchronize",
    stream_sync=r"SynchronizeStream|StreamSynchronize|aclrtMemcpy$|MemCopySync$|aclmdl(RI)?Execute(V2)?$|^GE@Infer$",
    event_sync=r"SynchronizeEvent|EventSynchronize",
    graph_launch=r"aclmdl(RI)?Execute|ModelExecute|^GE@Infer$",
    update_begin=r"CaptureTaskUpdateBegin",
    update_end=r"CaptureTaskUpdateEnd",
    record_call=r"aclrtRecordEvent",
    wait_call=r"aclrtStreamWaitEvent",
    enqueue=r"^Enqueue",
    dequeue=r"^Dequeue",
    record=r"^(EVENT_RECORD|CAPTURE_RECORD|MEM_WRITE_VALUE)$",
    wait=r"^(EVENT_WAIT|CAPTURE_WAIT|MEM_WAIT_VALUE)$",
    copy=r"^MEMCPY_ASYNC$",
    clock=r"AI Core Freq",
    pair_side=r"(?i)^hcom_(send|receive)",
    group_digits=r"__(\d{3})_",
)
