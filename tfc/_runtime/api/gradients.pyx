"""Gradients in graphs, and what the table of rules says of an op."""

from tfc._runtime.api.support cimport begin_call, check_array
from tfc._runtime.autodiff.graph_gradients cimport GraphQuestion, graph_add_gradients
from tfc._runtime.autodiff.rule cimport Rule, rule_find
from tfc._runtime.core.base cimport slice_of
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport Graph, TF_Output


cdef extern from "api/public_headers.h":
    ctypedef enum TFC_GradientKind:
        TFC_GRADIENT_UNKNOWN, TFC_GRADIENT_DEFINED, TFC_GRADIENT_ZERO, TFC_GRADIENT_REFUSED


cdef void add_gradients_to(Graph* graph, const GraphQuestion* question, TF_Output* gradients, TF_Output* rows,
                           Status* status) noexcept nogil:
    if (begin_call(graph, "the graph", status) and check_array(question.targets, question.target_count, "y", status)
            and check_array(question.sources, question.source_count, "x", status)
            and check_array(gradients, question.source_count, "gradients", status)):
        graph_add_gradients(graph, question, gradients, rows, status)


cdef public void TF_AddGradientsWithPrefix(Graph* graph, const char* prefix, TF_Output* y, int y_count, TF_Output* x,
                                           int x_count, TF_Output* dx, Status* status, TF_Output* dy) noexcept nogil:
    cdef GraphQuestion question = GraphQuestion(prefix, y, dx, y_count, x, x_count, False)
    add_gradients_to(graph, &question, dy, NULL, status)


cdef public void TF_AddGradients(Graph* graph, TF_Output* y, int y_count, TF_Output* x, int x_count, TF_Output* dx,
                                 Status* status, TF_Output* dy) noexcept nogil:
    TF_AddGradientsWithPrefix(graph, NULL, y, y_count, x, x_count, dx, status, dy)


cdef public void TFC_AddGradients(Graph* graph, const char* prefix, const TF_Output* targets,
                                  const TF_Output* output_gradients, int target_count, const TF_Output* sources,
                                  TF_Output* gradients, TF_Output* rows, int source_count,
                                  Status* status) noexcept nogil:
    cdef GraphQuestion question = GraphQuestion(prefix, targets, output_gradients, target_count, sources, source_count,
                                                True)
    add_gradients_to(graph, &question, gradients, rows, status)


cdef public TFC_GradientKind TFC_OpGradientKind(const char* op_name) noexcept nogil:
    cdef const Rule* rule = rule_find(slice_of(op_name).data)
    if rule == NULL:
        return TFC_GRADIENT_UNKNOWN
    if rule.backward != NULL:
        return TFC_GRADIENT_DEFINED
    return TFC_GRADIENT_ZERO if rule.is_constant else TFC_GRADIENT_REFUSED


cdef public const char* TFC_OpGradientReason(const char* op_name) noexcept nogil:
    cdef const Rule* rule = rule_find(slice_of(op_name).data)
    return rule.reason if rule != NULL else <const char*>NULL
