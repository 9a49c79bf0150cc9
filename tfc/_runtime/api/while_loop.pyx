from libc.string cimport memset

from tfc._runtime.api.support cimport begin_call
from tfc._runtime.core.status cimport Status, not_null
from tfc._runtime.graph.graph cimport Graph, TF_Output
from tfc._runtime.graph.while_loop cimport WhileLoop, while_loop_delete, while_loop_finish, while_loop_new


cdef extern from *:
    """
    /* Cython makes a result by assignment, which a struct with const members rules out. */
    void while_params_start(TF_WhileParams *params, TF_Graph *graph, TF_Output *inputs, int count, TF_Status *status);

    TF_WhileParams TF_NewWhile(TF_Graph *graph, TF_Output *inputs, int count, TF_Status *status) {
      TF_WhileParams *params = __builtin_alloca(sizeof *params);
      while_params_start(params, graph, inputs, count, status);
      return *params;
    }

    #define while_params_fill(params, ...) memcpy(params, &(TF_WhileParams){__VA_ARGS__}, sizeof(TF_WhileParams))
    """
    ctypedef struct TF_WhileParams:
        const TF_Output* cond_inputs
        TF_Output cond_output
        const char* name
    void while_params_fill(TF_WhileParams* params, int count, Graph* condition, const TF_Output* condition_inputs,
                           TF_Output test, Graph* body, const TF_Output* body_inputs, TF_Output* body_outputs,
                           const char* name) noexcept nogil


cdef public void while_params_start(TF_WhileParams* params, Graph* graph, TF_Output* inputs, int count,
                                    Status* status) noexcept nogil:
    cdef WhileLoop* loop = NULL
    if begin_call(graph, "the graph", status):
        loop = while_loop_new(graph, inputs, count, status)
    if loop == NULL:
        memset(params, 0, sizeof(TF_WhileParams))
    else:
        while_params_fill(params, count, loop.condition, loop.condition_inputs, TF_Output(NULL, -1), loop.body,
                          loop.body_inputs, loop.body_outputs, NULL)


cdef WhileLoop* loop_of(const TF_WhileParams* params) noexcept nogil:
    return NULL if params == NULL or params.cond_inputs == NULL else <WhileLoop*>params.cond_inputs - 1


cdef public void TF_FinishWhile(const TF_WhileParams* params, Status* status, TF_Output* outputs) noexcept nogil:
    if begin_call(loop_of(params), "the loop", status) and not_null(outputs, "the array for the outputs", status):
        while_loop_finish(loop_of(params), params.name, params.cond_output, outputs, status)
    TF_AbortWhile(params)


cdef public void TF_AbortWhile(const TF_WhileParams* params) noexcept nogil:
    while_loop_delete(loop_of(params))
