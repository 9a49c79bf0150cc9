"""Why ops that keep state, parse or draw numbers have no gradient. It is an error where TensorFlow makes it one."""

from tfc._runtime.autodiff.rule cimport define_constant_ops, define_without_gradient


cdef public void define_reason_rules() noexcept nogil:
    cdef const char* changes_variable = "it changes a variable, and no gradient flows through that"
    define_constant_ops("Assign AssignAdd AssignSub ScatterAdd ScatterSub ScatterMul ScatterDiv ScatterNdAdd "
                        "ScatterNdSub ScatterNdUpdate", changes_variable)
    define_without_gradient("ScatterUpdate ScatterMax ScatterMin ScatterNdMax ScatterNdMin StridedSliceAssign "
                            "DestroyTemporaryVariable ApplyAdagrad ApplyAdagradV2 ApplyAdam ApplyGradientDescent "
                            "ApplyMomentum ApplyRMSProp", changes_variable)
    define_constant_ops("LookupTableFind LookupTableFindV2", "a table's values count as constants")
    define_without_gradient("LookupTableExportV2", "a table does not remember where its values came from")
    define_constant_ops("StackPush", "a stack does not remember where its values came from")
    define_without_gradient("StackPushV2 StackPopV2", "a stack does not remember where its values came from")
    define_without_gradient("DecodeCSV ParseExample ParseExampleV2 ParseSingleExample",
                            "it parses its outputs, and takes floats only as defaults")
    define_constant_ops("RandomShuffle", "the order that it drew is not kept")
    define_without_gradient("Enter Exit NextIteration RefEnter RefExit RefNextIteration",
                            "it is differentiated only as part of a whole loop, in a graph")
    define_without_gradient("TensorArrayWriteV3 TensorArrayScatterV3 TensorArraySplitV3 TensorArrayReadV3 "
                            "TensorArrayGatherV3 TensorArrayConcatV3", "a TensorArray has gradients only in a graph")
    define_without_gradient("TensorArrayGradV3", "the array that it gives is shared by name, and not by its flow")
    define_without_gradient("Bitcast", "the bits of a number do not vary smoothly with it")
    define_without_gradient("SparseReduceMax", "it does not tell which of its values was the greatest")
