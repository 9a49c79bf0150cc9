# What all the runs of one session share, and what each has to itself.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Arena, Compute, HashMap, Mutex, Vector, WireWriter
from tfc._runtime.core.confinement cimport FileScope
from tfc._runtime.core.resources cimport Resources
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.config cimport SessionConfig
from tfc._runtime.graph.graph cimport Graph


cdef enum Pass:
    PASS_FORWARD_IDENTITIES = 1 << 0
    PASS_INLINE_BRANCHES = 1 << 1
    PASS_FREEZE_VARIABLES = 1 << 2
    PASS_FOLD_CONSTANTS = 1 << 3
    PASS_MERGE_DUPLICATES = 1 << 4
    PASS_SIMPLIFY = 1 << 5
    PASS_FUSE_CONTRACTIONS = 1 << 6
    PASS_FUSE_ELEMENTWISE = 1 << 7
    PASS_PLAN_MEMORY = 1 << 8
    PASS_SKIP_UNREAD_PIXELS = 1 << 9
    PASS_FUSE_POOLING = 1 << 10
    PASS_CHAIN_CONVOLUTIONS = 1 << 11
    PASS_FUSE_CONCATENATIONS = 1 << 12
    PASS_FUSE_LOOPS = 1 << 13
    PASS_FUSE_NORMALIZATION = 1 << 14
    PASS_FUSE_ATTENTION = 1 << 15

cdef struct Engine:
    Graph* graph
    SessionConfig config
    int passes
    bint allows_bfloat16
    Engine* owner  # Whose next two count: itself, or for an optimised graph the session's.
    int64_t is_closed
    Resources resources
    # Held while a plan is made, which can take long. It guards the next three.
    Mutex planning
    HashMap constants
    HashMap instances
    Arena instance_memory
    # Whoever counts first has this run, so that calls which do not overlap need no lock.
    int64_t main_run_claims
    Run* main_run
    # Only ever held briefly. It guards the rest.
    Mutex lock
    HashMap plans
    int64_t plan_clock
    HashMap optimized_runs
    Run* idle_runs

# The tensors of one plan while it executes. They stay laid out afterwards, in case the same plan comes next.
cdef struct Frame:
    int64_t plan_id  # 0 for none.
    void* block
    size_t block_size
    Tensor* slots
    Tensor** edges

cdef struct StepTrace:
    WireWriter nodes  # For step_stats_write.
    int64_t clock_offset
    int nested_steps

# One call's working memory. It goes back to the engine afterwards, so that a warm run allocates nothing.
cdef struct Run:
    Engine* engine
    Status* status
    int64_t deadline_ns  # 0 for none.
    const int64_t* is_cancelled  # May be NULL.
    StepTrace* trace  # NULL unless steps are being timed.
    int64_t id  # Unique in the process, but 0 until a plug-in's kernel runs.
    Compute compute
    Vector frames  # Of Frame*, one for each depth of calls.
    size_t depth
    WireWriter key
    FileScope files
    bint is_main
    Run* next_idle

# For a zeroed engine. Retains the graph.
cdef extern void engine_start(Engine* engine, Graph* graph, const SessionConfig* config) noexcept nogil

# After its plans and constants are gone.
cdef extern void engine_free(Engine* engine) noexcept nogil

# TF_CANCELLED if the session has been closed.
cdef extern bint engine_check_open(const Engine* engine, Status* status) noexcept nogil

# From the one to the other, which must be on the same thread, that thread's files are confined as the engine's are.
cdef extern Run* run_begin(Engine* engine, int64_t timeout_ms, Status* status) noexcept nogil
cdef extern void run_end(Run* run) noexcept nogil

# Fails if the session has been closed, the run cancelled, or the deadline passed.
cdef extern bint run_may_continue(Run* run) noexcept nogil
