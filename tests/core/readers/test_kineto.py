import pytest

import viewer
from tests.builders import span
from tests.core.readers.profiles import kernel, launch, notes_of, write_trace
from viewer.core.analysis.host.launches import launching_calls
from viewer.core.model.tasks import Role


def load(tmp_path, events, **properties):
    return viewer.load(write_trace(tmp_path / "t.json", events, **properties))


def launchers(part):
    """The process and the time of each task's launch."""
    calls = launching_calls(part).tolist()
    assert min(calls) >= 0
    return [(part.lanes[part.slices.lane[call]].group, part.slices.start_ns[call] // 1000) for call in calls]


def flow(number, source, target):
    ends = [{"ph": "s"}, {"ph": "f", "bp": "e"}]
    return [
        {**end, "id": number, "cat": "ac2g", "name": "ac2g", **{key: event[key] for key in ("pid", "tid", "ts")}}
        for end, event in zip(ends, (source, target), strict=True)
    ]


def rank(host, device, launches_us, links="both", first_id=1, starts_us=(20, 60)):
    events = []
    for number, (launch_us, start_us) in enumerate(zip(launches_us, starts_us, strict=True), first_id):
        pair = [launch(number, launch_us, host), kernel(number, start_us, 10, pid=device)]
        events += [{**event, "args": {}} for event in pair] if links == "flows" else pair
        events += [] if links == "ids" else flow(number, *pair)
    return events


@pytest.mark.parametrize("links", ["both", "flows", "ids"])
@pytest.mark.parametrize("devices", [(0, 1, 2), (2, 0, 1)])
def test_merged_ranks_keep_their_own_launches(tmp_path, links, devices):
    ranks = list(zip((100, 101, 99), devices, [(0, 5), (2, 50), (1, 30)], strict=True))
    trace = load(tmp_path, [event for given in ranks for event in rank(*given, links)])
    for host, device, launches_us in ranks:
        assert launchers(trace.part(f"device{device}")) == [(f"Process {host}", at) for at in launches_us]
    assert notes_of(trace, "merged ranks") == [("assumed", 3)]


def test_merged_ranks_that_were_sorted_go_by_what_can_have_launched_them(tmp_path):
    events = rank(100, 1, (2, 70), starts_us=(20, 80)) + rank(101, 0, (0, 5))
    trace = load(tmp_path, sorted(events, key=lambda event: event["ts"]))
    assert launchers(trace.part("device0")) == [("Process 101", 0), ("Process 101", 5)]


def test_processes_with_ids_of_their_own_need_no_guess(tmp_path):
    events = rank(100, 1, (0, 5)) + rank(101, 0, (2, 50), first_id=7)
    trace = load(tmp_path, sorted(events, key=lambda event: event["pid"]))
    assert (launchers(trace.part("device0"))[1], trace.notes) == (("Process 101", 50), ())


def test_merged_ranks_on_one_device_number_are_suspect(tmp_path):
    trace = load(tmp_path, rank(100, 0, (0, 5)) + rank(101, 0, (2, 50), starts_us=(30, 70)))
    assert [at for _, at in launchers(trace.part())] == [0, 2, 5, 50]
    assert notes_of(trace, "one device number") == [("suspect", 1)]


@pytest.mark.parametrize("with_flows", [False, True])
def test_every_kernel_of_a_graph_is_linked_to_its_launch(tmp_path, with_flows):
    call, kernels = launch(9, 1, name="cudaGraphLaunch"), [kernel(9, 3, 10), kernel(9, 13, 10)]
    flows = flow(9, call, kernels[0]) + flow(9, call, kernels[1])[1:] if with_flows else []
    part = load(tmp_path, [call, *kernels, launch(10, 2, name="cudaDeviceSynchronize"), *flows]).part()
    assert part.slices.name.take(launching_calls(part)).tolist() == ["cudaGraphLaunch"] * 2


def test_custom_collectives_are_communication(tmp_path):
    events = [
        kernel(1, 10, 40, "gemm"),
        kernel(2, 50, 30, "void vllm::cross_device_reduce_1stage<half, 2>(int)"),
        kernel(3, 80, 20, "void deep_ep::intranode::dispatch<8>(int)"),
    ]
    overlap = viewer.summary(load(tmp_path, events))["overlap"]
    assert (overlap["computing_ns"], overlap["communication_ns"]) == (40_000, 50_000)


def test_which_kernels_communicate(tmp_path):
    collectives = [
        "ncclDevKernel_Generic(ncclDevComm*)",
        "void ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t<1>()",
        "_Z22ncclDevKernel_Generic_4P11ncclDevComm",
        "void rccl_main_kernel<1, false>(ncclDevComm*)",
        "mscclKernel_Sum_half_Simple_false",
        "void sglang::cross_device_reduce_2stage<__half, 8>(sglang::RankData*)",
        "_ZN5aiter26cross_device_reduce_1stageIDF16_Li8EEEvPNS_8RankDataE",
        "void quickreduce::allreduce_prototype_twoshot<T>()",
        "void deep_ep::internode_ll::combine<7168>(void*)",
        "void tensorrt_llm::kernels::oneShotAllReduceKernel<half>()",
        "void flashinfer::trtllm_allreduce_fusion::allreduce_fusion_kernel_oneshot_lamport<1>()",
        "void (anonymous namespace)::multimem_all_gather_kernel<16>(char*)",
        "void mori::moe::EpDispatchIntraNodeKernel<T>()",
        "moeA2ADispatchKernel",
    ]
    others = [
        "void at::native::reduce_kernel<512, AllReduceOp>(nccl::Thing)",
        "small_reduce_kernel",
        "void at::native::_scatter_gather_elementwise_kernel<128>()",
        "triton_poi_fused_add_all_reduce_0",
        "void deep_ep::layout::get_dispatch_layout<256>()",
        "all_gather_gemm_kernel",
        "void vllm::moe::moe_sum_kernel<half>()",
        "flash_fwd_splitkv_combine_kernel",
    ]
    tasks = load(tmp_path, [kernel(1, at, 1, name) for at, name in enumerate(collectives + others, 1)]).part().tasks
    assert tasks.name.take(tasks.role == Role.COMMUNICATION).tolist() == collectives


@pytest.mark.parametrize(
    ("stated", "name"), [(3, "rank3"), ("3", "rank3"), (3.0, "rank3"), (3.5, "main"), (True, "main"), (-1, "main")]
)
def test_a_lone_trace_is_named_by_its_rank(tmp_path, stated, name):
    assert load(tmp_path, [kernel(1, 1, 1)], distributedInfo={"rank": stated}).part_names == [name]


def test_a_folder_has_a_part_for_each_ranks_file(tmp_path):
    for number in (0, 1):
        write_trace(tmp_path / f"worker{number}.pt.trace.json", rank(100, 0, (0, 5)), distributedInfo={"rank": number})
    assert {part.name: len(part.tasks) for part in viewer.load(tmp_path).parts} == {"rank0": 2, "rank1": 2}


def test_mtia_has_kernels_and_copies_but_waits_are_no_work(tmp_path):
    names = ["event_wait", "dma_request", "pe_exe", "event_record"]
    events = [kernel(n, 10 * n, 5, name, 17, 3774, "mtia_ccp_events") for n, name in enumerate(names, 1)]
    events += [launch(number, number, cat="mtia_runtime") for number in (2, 3)]
    events.append({"ph": "M", "name": "thread_name", "pid": 17, "tid": 3774, "args": {"name": "Stream 108"}})
    part = load(tmp_path, [*events, span("op", 1, 1, pid=100, cat="cpu_op")]).part()
    assert (part.tasks.role.tolist(), part.kernels.stream.tolist()) == ([Role.COPY, Role.COMPUTE], [108, 108])
    assert [at for _, at in launchers(part)] == [2, 3]


def test_the_real_mtia_trace(samples):
    """Of its 1,313 device events, 291 are records that take 99,265 ns and 48 are waits that take 352,569,592."""
    summary = viewer.summary(viewer.load(samples / "chrome/kineto-mtia.json.gz"))
    assert (summary["tasks"], summary["task_time_ns"]) == (1313 - 291 - 48, 812_125_170 - 99_265 - 352_569_592)
