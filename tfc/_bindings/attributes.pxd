from libtfc cimport TF_Operation, TF_OperationDescription, TF_Status


# The value is one that tfc._attr_values.encode_attributes gives. A failure is left in the status.
cdef set_attribute(TF_OperationDescription* description, bytes name, value, TF_Status* status)

cdef dict read_attributes(TF_Operation* operation)
