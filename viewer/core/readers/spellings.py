"""How producers spell what the model knows as traits. Frameworks and libraries turn up in any tool's files."""

import re

from viewer.core.model.marker_names import MarkerNames
from viewer.core.model.runtime import RuntimeNames
from viewer.core.model.traits import Engine, Family, Purpose, Trait

KERNEL_ENGINES = {
    "AI_CORE": Engine.CUBE, "MIX_AIC": Engine.CUBE, "AI_VECTOR_CORE": Engine.VECTOR, "MIX_AIV": Engine.VECTOR,
    "AI_CPU": Engine.CPU, "N/A": Engine.UNRECORDED,
}  # fmt: skip
CORE_ENGINES = {"AIC": Engine.CUBE, "AIV": Engine.VECTOR}
DESCRIBES_KERNELS = {"Level0": False, "Level1": True, "Level2": True}

COLLECTIVES = (
    (Family.REDUCE_SCATTER, r"reduce ?scatter"),
    (Family.ALL_REDUCE, r"all ?reduce|cross device reduce|quick ?reduce"),
    (Family.ALL_GATHER, r"all ?gather"),
    (Family.ALL_TO_ALL, r"all ?(to)? ?all|\ba a\b|dispatch|combine"),
    (Family.BROADCAST, r"broadcast|bcast"),
    (Family.SEND_RECV, r"send|recv|receive"),
    (Family.ROOTED, r"reduce|gather|scatter"),
)
FAMILIES = (
    (Family.OTHER, r"\b(linear index|(upsample|resize) linear)\b"),
    (Family.ATTENTION, r"attention|\b(attn|[fx]?mha|sdpa?|flash|mla|fa|ifa|pfa)\b"),
    (Family.CONVERSION, r"\b(nchw to nhwc|nhwc to nchw)\b"),  # cuDNN's, before its name makes them convolutions
    (Family.CONVOLUTION, r"\b(de)?conv\b|convol|\b(fprop|dgrad|wgrad|winograd|[shi]cudnn|cutlass cudnn|fft)\b"),
    (Family.CONVOLUTION, r"\bigemm (fwd|bwd|wrw)\b"),  # MIOpen's
    (Family.MATMUL, r"mat ?mul|gem[mv]\b|\b(g?mm|bmm|addmm|baddbmm|linear|cijk|nvjet|xmma|split kreduce)\b"),
    (Family.NORMALISATION, r"(layer|rms|batch|group|instance) ?norm|\b(bn|bninfer|bntraining)\b|soft ?max"),
    (Family.OTHER, r"\b(reduce kernel|scatter|index|mem ?set|mem ?cpy)\b"),
    (Family.CONVERSION, r"\b(cast|trans ?data|transpose|permute|convert|copy|clone|contiguous|tensor move)\b"),
    (Family.CONVERSION, r"strided$|quant"),
    (
        Family.ELEMENTWISE,
        r"elementwise|\b(poi|adds?|addc(mul|div)|subs?|muls?|divs?|pows?|neg|abs|exp|log|r?sqrt|square|sin|cos|erf|tanh"
        r"|sigmoid|relu|gelu|silu|swish|swi ?glu|glu|clamp|clip|maximum|minimum|reciprocal|equal|greater|less|logical"
        r"|where|fill|ones like|zeros like|drop ?out|axpy|lerp|rope|rotary)\b",
    ),
)
"""Both are searched in a name's words, and the first that fits counts. The last words also turn up in fused kernels."""

PURPOSES = (
    (Purpose.OPTIMIZER, r"\b(adam[a-z]*|sgd|lamb|lars|adagrad|adadelta|rms ?prop|apply momentum|optim|optimi[sz]er)\b"),
    (Purpose.LOSS, r"\b(loss|cross entropy|nll|nllloss)\b"),
    (Purpose.ROUTING, r"\b(moe|experts?|rout(er|ing)|gating|grouped mat ?mul)\b"),
    (Purpose.PREFILL, r"prompt flash|(prefill|context).*\b(attention|attn)|\b(attention|attn|fmha)\b.*prefill"),
    (Purpose.DECODE, r"incre flash|(paged|decode) (attention|attn)|\b(attention|attn|flash|mla) decod"),
    (Purpose.SAMPLING, r"\b((?<!with )arg ?max(?! with value)|multinomial|sampl(e|er|ing))\b"),
    (Purpose.SOFTMAX, r"soft ?max"),
    (Purpose.LOOKUP, r"^(?!.*\b(rotary|rope)\b).*\b(embed|embeddings?|gather|index select)\b"),
    (Purpose.FILL, r"\b(ones like|fill)\b"),
)
"""Searched in the same way."""

_LINEAR_LAYER = r"(\w+_)?linear(_int\d+|_all_reduce|_all_gather|_reduce_scatter)*\b"
"""As in `static_quant_linear_int4_all_reduce`. Followed by anything else, the word is an adjective: `linear_attn`."""
_TYPE_TRAITS = {
    Trait.MATMUL: re.compile(rf"(?i:matmul)|^aten\.(mm|bmm|addmm|linear)\.|^tensor_cast\.{_LINEAR_LAYER}"),
    Trait.BIAS_FIRST: re.compile(r"^aten\.addmm"),
    Trait.BACKWARD: re.compile(r"(?i)(?<!wino)grad|backward|backprop|bwd"),
    Trait.FULL_BLOCK_TABLE: re.compile(r"^tensor_cast\.attention"),
    Trait.PARTIAL_ACCESS: re.compile(r"(?i)strided|view|slice|like"),
    Trait.WITH_COLLECTIVE: re.compile(r"(?i)all_?(reduce|gather|to_?all)|reduce_?scatter"),
}
_OPERATOR_TRAITS = {
    Trait.CONVERTS_FORMAT: re.compile(r"TransData|(?i:nchwToNhwc|nhwcToNchw)"),
    Trait.CONVERTS_DTYPE: re.compile(r"^Cast$"),
    Trait.CONVERTS_AXES: re.compile(r"^Transpose(D|V2)?$"),
    Trait.SETS_MEMORY: re.compile(r"^MemSet$"),
}
RUNTIME_TASK = re.compile(r"(?i)pypto|tilefwk|KernelServer|simpler|aicpu_kernel_exec|GetNext")
"""The schedulers of PyPTO and its runtime, and the wait for a graph's next batch."""
PAIR = re.compile(r"(?i)hcom_(send|receive|batchsendrecv)")
CALL_OF_HCCL = re.compile(r"(hcom_[A-Za-z]+_)[_\d]+")
"""Each call of a collective has a name of its own, such as `hcom_allReduce__868_0_1`."""
SCOPED_NAME = re.compile(r"(.+/.+)-op\d+(?:_\d+)?")
"""MindSpore's, such as `Default/net/Cast-op271`. Any edit to the network renumbers them."""

UNIT_IN_NAME = re.compile(r"\(([^()\s]{1,6})\)$|(?:^|· )([kKMGT]?i?B(?:/s)?|[kMG]?Hz|%)$")
COUNTER_UNITS = (("tasks", r"^ReadyCount| tasks$"), ("(level)", r"Bw Level|_band_?width \d"), ("requests", r"_ost \d"))

_COUNT = r"\d{1,12}"
_SERVING_STEPS = (
    # vLLM, in its short and its detailed form; and before it counted tokens
    rf"^execute_(\d+_)?context_\d+\((sq)?(?P<prefill>{_COUNT})\w*\)_generation_\d+\((sq)?(?P<decode>{_COUNT})\w*\)",
    r"^execute_new_\d+_cached_\d+$",
    # SGLang
    rf"^step\[DECODE(?P<is_decode>) bs=(?P<tokens>{_COUNT})",
    r"^step\[((EXTEND|SPLIT_PREFILL)(?P<is_prefill>)|MIXED(?P<is_mixed>)|TARGET_VERIFY(?P<is_decode>))\b"
    rf"(.* toks=(?P<tokens>{_COUNT}))?",
    # vllm-ascend's and vLLM's custom scopes
    r"^(prepare input|gpu_model_runner: preprocess)$",
)
_MARKERS = MarkerNames(
    serving_steps=_SERVING_STEPS,
    forward=r"^(?i:forward([ _-](pass|step|compute))?)$|^(DistributedDataParallel|FullyShardedDataParallel)\.forward$",
    backward=r"^(?i:backward([ _-](pass|step|compute))?)$",
    optimizer=r"^Optimizer\.(step|zero_grad)#|^(?i:optimizer([ ._-]step)?)$|^Iteration Refresh \d+$",
    prefill=r"^(?i:prefill([ _-]step)?([ _#-]\d+)?)$",
    decode=r"^(?i:decode([ _-]step)?([ _#-]\d+)?)$",
    weight_update=r"^Optimizer\.step#|^(?i:optimizer([ ._-]step)?)$",
    autograd_node=r"^autograd::engine::evaluate_function: ",
    bare_autograd_node=r"^(?!aclnn)(\w+::)*[A-Z_]\w*Backward\d*$|^torch::autograd::(AccumulateGrad|CopySlices)$",
    accumulation=r"AccumulateGrad$",
    layer_range=r"^(?!aclnn)[\w.]*(?i:layer|block)s?[ ._#]?\d+(\.[\w.]+)?$",
    module_number=r"^\d+-|[ ._#]\d+(?=$|\.)|(?i:(?<=layer)|(?<=block))\d+$",
    list_member=r"^(\d{1,9})-",
    container=r"(^|-)(Sequential(Cell)?|CellList|ModuleList)$",
    basic_module=r"(Linear|Dense|Conv(Transpose)?\dd|Norm(\dd)?|Pool\dd|Embedding|Dropout|Loss|GraphModule(Impl)?"
    r"|LU|Activation|Softmax)$",
    attention=r"(Attention|Attn)$",
    feed_forward=r"(?i)(MLP|FFN|FeedForward)$",
    scope=r"(?:^|::|_)((?:Gradients/)*(?:recompute_)?Default/.*)",
    scope_module=r"^(?!grad[A-Z]\w*-)[\w.]+-(?!op\d)\w+$",
    backward_scope=r"^Gradients/",
    recompute_scope=r"^recompute_",
    optimizer_scope=r"/optimizer-",
    forward_scope=r"^(?!.*/grad_reducer-)Default/[\w.]+-\w+/",
)

FRAMEWORK = RuntimeNames(
    step=r"^ProfilerStep(#\d{1,9})$",
    operator=r"^\w+::",
    module=r"^nn\.Module: ",
    python_frame=r"^.+\(\d+\): ",
    user_frame=r"^(?!<frozen |(.*/)?(torch|torch_npu)/).+\(\d+\): ",
    data_loader=r"enumerate\(DataLoader\)|dataloader\.py\(\d+\): __next__|^(?i:data_?loader)$",
    without_workers=r"SingleProcess",
    garbage_collection=r"^(Python )?GC$|^<built-in function collect>$",
    # aclopCompileAndExecute is the launch of every such operator. Only the call inside it compiles.
    compilation=r"[oO]pCompile(?!AndExecute)|CompileGraph|compile_inner|entire_frame_compile|cuModuleLoad|nvrtcCompile",
    compiled=r"^Torch-Compiled Region|^CompiledFunction|Call CompiledFxGraph",
    data_parallel=r"^DistributedDataParallel",
    markers=_MARKERS,
)
"""Each profiler's reader adds its runtime's names to these."""


def without_call_number(name: str) -> str:
    call = SCOPED_NAME.fullmatch(name) or CALL_OF_HCCL.fullmatch(name)
    return call[1] if call else name


def type_in_name(name: str) -> str:
    """Where a profile recorded no types: `MemSet` for `aclnnMm_MatMulCommon_MemSet`, or `Cast` for `net/Cast`."""
    return name.rpartition("_" if name.startswith("aclnn") else "/")[2]


def traits_of(op_type: str) -> int:
    searched = (_TYPE_TRAITS, op_type), (_OPERATOR_TRAITS, type_in_name(op_type))
    return sum(trait for table, text in searched for trait, pattern in table.items() if pattern.search(text))
