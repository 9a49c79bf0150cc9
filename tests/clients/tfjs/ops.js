const assert = require("node:assert/strict");
const { test } = require("node:test");
const tf = require("@tensorflow/tfjs-node");
const { assertClose, onBothBackends, random } = require("./backends");

const indices = (values) => tf.tensor(values, undefined, "int32");
const volume = (x) => x.reshape([1, 4, 3, 6, 4]);

// Functions of images of shape [2, 6, 6, 4].
const DIFFERENTIABLE = {
  arithmetic: (x) => x.mul(random([4], 2)).sub(3).div(x.square().add(1)).maximum(-2),
  functions: (x) => tf.addN([x.sin(), x.tanh(), x.erf(), x.exp(), x.abs().log1p(), x.softplus(), x.elu(), x.selu()]),
  reductions: (x) => tf.concat([x.sum([1, 2]), x.mean([1, 2]), x.max([1, 2]), x.logSumExp([1, 2])]),
  cumsum: (x) => x.cumsum(3, true, true),
  softmax: (x) => x.softmax(),
  matMul: (x) => tf.matMul(x, random([2, 6, 5, 4], 2), false, true),
  rearranging: (x) => x.transpose([3, 1, 0, 2]).reverse(1).slice([1, 2], [2, 3]).tile([1, 2, 1, 1]),
  padding: (x) => x.pad([[0, 0], [1, 2], [2, 0], [0, 0]], 3),
  gather: (x) => x.gather(indices([5, 0, 5]), 1),
  conv2d: (x) => tf.conv2d(x, random([3, 3, 4, 5], 2), 2, "same"),
  conv2dTranspose: (x) => tf.conv2dTranspose(x, random([3, 3, 2, 4], 2), [2, 12, 12, 2], 2, "same"),
  depthwiseConv2d: (x) => tf.depthwiseConv2d(x, random([3, 3, 4, 2], 2), 1, "valid"),
  conv3d: (x) => tf.conv3d(volume(x), random([2, 2, 2, 4, 3], 2), 1, "same"),
  pooling: (x) => tf.maxPool(x, 3, 2, "same").add(tf.avgPool(x, 2, 2, "valid")),
  pooling3d: (x) => tf.maxPool3d(volume(x), 2, 1, "valid").add(tf.avgPool3d(volume(x), 2, 1, "valid")),
  dilation2d: (x) => tf.dilation2d(x, x.slice([0, 0, 0, 0], [1, 2, 3, 4]).squeeze([0]), 1, "same"),
  batchNorm: (x) => tf.batchNorm(x, random([4], 2), random([4], 3).abs(), random([4], 4), random([4], 5)),
  resizeBilinear: (x) => tf.image.resizeBilinear(x, [9, 4]),
};

const OTHERS = {
  argMax: (x) => x.argMax(2),
  topk: (x) => tf.topk(x, 2).indices,
  where: (x) => tf.where(x.greater(0).logicalAnd(x.less(1)), x, x.floor()),
  oneHot: (x) => tf.oneHot(x.argMin(3), 4),
  einsum: (x) => tf.einsum("bhwc,bhvc->bwv", x, x),
  fft: (x) => tf.imag(tf.rfft(x.reshape([18, 16]))),
  scatterND: (x) => tf.scatterND(indices([[2], [0]]), x, [3, 6, 6, 4]),
  cropAndResize: (x) => tf.image.cropAndResize(x, [[0.1, 0.2, 0.9, 0.7]], [1], [3, 3]),
  nonMaxSuppression: (x) => tf.image.nonMaxSuppression(x.reshape([72, 4]), random([72], 2), 9, 0.3),
};

function testAgreement(name, compute) {
  test(name, async () => {
    const [actual, expected] = await onBothBackends(() => compute(random([2, 6, 6, 4])));
    assert.deepEqual([actual.dtype, actual.shape], [expected.dtype, expected.shape]);
    assertClose([...actual.dataSync()], [...expected.dataSync()], 1e-5);
  });
}

for (const [name, compute] of Object.entries({ ...DIFFERENTIABLE, ...OTHERS })) testAgreement(name, compute);

for (const [name, compute] of Object.entries(DIFFERENTIABLE)) {
  testAgreement(`the gradient of ${name}`, (x) => tf.grad(compute)(x, random(compute(x).shape, 9)));
}

// The binding frees a string tensor's elements itself, and its deallocators call into the JavaScript engine.
test("short and long strings survive being made, read and disposed of many times", async () => {
  assert.ok(await tf.setBackend("tensorflow"));
  for (let length = 0; length < 300; length++) {
    const words = ["é".repeat(length), "b", "c".repeat(length), ""];
    tf.tidy(() => {
      const strings = tf.tensor(words, [2, 2], "string");
      assert.deepEqual(tf.concat([strings, strings]).dataSync(), [...words, ...words]);
      assert.deepEqual(strings.slice(1).dataSync(), words.slice(2));
    });
  }
});

test("an op's failure becomes an exception", async () => {
  assert.ok(await tf.setBackend("tensorflow"));
  assert.throws(() => tf.node.decodePng(Buffer.from("text")), /no known image format/);
});
