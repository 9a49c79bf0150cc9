"""Ops that pass values between the replicas of a parallel device."""

from tfc._runtime.autodiff.rule cimport define_without_gradient


cdef public void define_collective_rules() noexcept nogil:
    define_without_gradient("CollectiveReduce CollectiveReduceV2 TPUReplicatedInput TPUReplicatedOutput",
                            "no gradient passes between replicas; differentiate on each, and reduce the gradients")
