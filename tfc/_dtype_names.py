"""Each dtype under the name that the package exports."""

from tfc._dtypes import DType

float32 = DType.float32
float64 = DType.float64
int32 = DType.int32
uint8 = DType.uint8
int16 = DType.int16
int8 = DType.int8
string = DType.string
complex64 = DType.complex64
int64 = DType.int64
bool = DType.bool
qint8 = DType.qint8
quint8 = DType.quint8
qint32 = DType.qint32
bfloat16 = DType.bfloat16
qint16 = DType.qint16
quint16 = DType.quint16
uint16 = DType.uint16
complex128 = DType.complex128
float16 = DType.float16
resource = DType.resource
variant = DType.variant
uint32 = DType.uint32
uint64 = DType.uint64
float8_e5m2 = DType.float8_e5m2
float8_e4m3fn = DType.float8_e4m3fn
float8_e4m3fnuz = DType.float8_e4m3fnuz
float8_e4m3b11fnuz = DType.float8_e4m3b11fnuz
float8_e5m2fnuz = DType.float8_e5m2fnuz
int4 = DType.int4
uint4 = DType.uint4
int2 = DType.int2
uint2 = DType.uint2
float4_e2m1fn = DType.float4_e2m1fn
