"""make_tflite.py FOLDER: Keras models with random weights, as TFLite files. TensorFlow needs a process of its own."""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers

keras.utils.set_random_seed(0)
random = np.random.default_rng(0)


def save(model, name, *kinds):
    for kind in kinds:
        converter = tf.lite.TFLiteConverter.from_keras_model(model)
        converter.optimizations = [] if kind == "f32" else [tf.lite.Optimize.DEFAULT]
        if kind == "f16":
            converter.target_spec.supported_types = [tf.float16]
        if kind in ("int8", "uint8"):
            samples = [[random.standard_normal((1, *model.input_shape[1:]), np.float32)] for _ in range(2)]
            converter.representative_dataset = samples.__iter__
            converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
            converter.inference_input_type = converter.inference_output_type = getattr(tf, kind)
        Path(sys.argv[1], f"{name}_{kind}.tflite").write_bytes(converter.convert())


small = [layers.Conv2D(16, 3, activation="relu"), layers.DepthwiseConv2D(3, padding="same"), layers.MaxPool2D()]
small = [layers.Input((16, 16, 3)), *small, layers.Flatten(), layers.Dense(10, activation="softmax")]
save(keras.Sequential(small), "small", "f32", "f16", "int8", "uint8")

inputs = [layers.Input((4,), name="zeta"), layers.Input((6,), name="alpha")]
joined = layers.Concatenate()(inputs)
save(keras.Model(inputs, {"score": layers.Dense(1)(joined), "embedding": layers.Dense(40)(joined)}), "two", "f32")

mobilenet = keras.applications.MobileNetV2(weights=None, classifier_activation=None)
# Without statistics that fit the weights, the image would fade before the last layer.
for layer in mobilenet.layers:
    if isinstance(layer, layers.BatchNormalization):
        layer.momentum = 0.0
mobilenet(random.standard_normal((2, 224, 224, 3), np.float32), training=True)
save(mobilenet, "mobilenet_v2", "f32", "int8")
