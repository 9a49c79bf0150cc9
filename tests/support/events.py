"""Reading TensorBoard's logs."""

import tensorflow as tf


def read_events(path):
    """TensorFlow's reader verifies each record's checksums."""
    return [tf.compat.v1.Event.FromString(record.numpy()) for record in tf.data.TFRecordDataset(str(path))]
