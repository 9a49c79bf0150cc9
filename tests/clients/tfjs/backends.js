// Comparing the native backend, which tfc serves, with the one that tfjs has in plain JavaScript.
const assert = require("node:assert/strict");
const tf = require("@tensorflow/tfjs-node");

async function onBothBackends(compute) {
  const results = [];
  for (const backend of ["tensorflow", "cpu"]) {
    assert.ok(await tf.setBackend(backend));
    results.push(await compute());
  }
  return results;
}

// The tolerance is relative to the largest expected value.
function assertClose(actual, expected, tolerance) {
  assert.equal(actual.length, expected.length);
  const bound = tolerance * Math.max(...expected.map(Math.abs));
  expected.forEach((wanted, i) => assert.ok(Math.abs(actual[i] - wanted) <= bound, `${actual[i]} is not ${wanted}`));
}

const random = (shape, seed = 1) => tf.randomNormal(shape, 0, 1, "float32", seed);

module.exports = { assertClose, onBothBackends, random };
