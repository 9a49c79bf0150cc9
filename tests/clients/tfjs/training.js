const assert = require("node:assert/strict");
const { test } = require("node:test");
const tf = require("@tensorflow/tfjs-node");
const { assertClose, onBothBackends, random } = require("./backends");

const { layers } = tf;
const inputShape = [6, 6];

const BODIES = {
  dense: () => [layers.flatten({ inputShape }), layers.dense({ units: 16, activation: "relu" })],
  convolutional: () => [
    layers.reshape({ inputShape, targetShape: [6, 6, 1] }),
    layers.conv2d({ filters: 4, kernelSize: 3, padding: "same", useBias: false }),
    layers.batchNormalization(),
    layers.maxPooling2d({ poolSize: 2 }),
    layers.depthwiseConv2d({ kernelSize: 2, activation: "tanh" }),
    layers.flatten(),
  ],
  recurrent: () => [
    layers.lstm({ inputShape, units: 5, returnSequences: true, recurrentActivation: "sigmoid" }),
    layers.gru({ units: 5, recurrentActivation: "sigmoid" }),
  ],
};

const OPTIMIZERS = {
  sgd: () => tf.train.sgd(0.8),
  momentum: () => tf.train.momentum(0.1, 0.9, true),
  adam: () => tf.train.adam(0.03),
  rmsprop: () => tf.train.rmsprop(0.02),
  adagrad: () => tf.train.adagrad(0.2),
};

async function losses(body, optimizer) {
  const model = tf.sequential({ layers: [...body(), layers.dense({ units: 3, activation: "softmax" })] });
  model.trainableWeights.forEach((weight, i) => weight.write(random(weight.shape, i + 2).mul(0.4)));
  model.compile({ optimizer: optimizer(), loss: "categoricalCrossentropy" });
  const samples = random([32, ...inputShape]);
  const labels = tf.oneHot(samples.slice([0, 3, 0], [-1, 3, 3]).sum(1).argMax(1), 3);
  const { history } = await model.fit(samples, labels, { epochs: 6, batchSize: 16, shuffle: false, verbose: 0 });
  return history.loss;
}

for (const [bodyName, body] of Object.entries(BODIES)) {
  for (const [optimizerName, optimizer] of Object.entries(OPTIMIZERS)) {
    test(`a ${bodyName} model learns with ${optimizerName}`, async () => {
      const [actual, expected] = await onBothBackends(() => losses(body, optimizer));
      assert.ok(actual.at(-1) < 0.95 * actual[0], `the loss went ${actual}`);
      assertClose(actual, expected, 1e-4);
    });
  }
}
