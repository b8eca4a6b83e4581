"""jit_export_tflite.py FOLDER TYPE: write Keras's MobileNetV2, with seeded random weights, as f32 or int8 TFLite.

The outputs are those of the reference kernels, which define a quantized model's integers.
"""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

folder, quantized = Path(sys.argv[1]), sys.argv[2] == "int8"
keras.utils.set_random_seed(0)
images = np.random.default_rng(0).standard_normal((4, 224, 224, 3), np.float32)
image = keras.Input(batch_shape=(1, 224, 224, 3), name="input")
model = keras.applications.MobileNetV2(input_tensor=image, weights=None, classifier_activation=None)

# Without statistics that fit the weights, the image would fade before the last layer.
for layer in model.layers:
    if isinstance(layer, keras.layers.BatchNormalization):
        layer.momentum = 0.0
model(images[:1], training=True)

converter = tf.lite.TFLiteConverter.from_keras_model(model)
if quantized:
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([each[None]] for each in images)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
content = converter.convert()
(folder / "model.tflite").write_bytes(content)

kernels = tf.lite.experimental.OpResolverType.BUILTIN_REF
runner = tf.lite.Interpreter(model_content=content, experimental_op_resolver_type=kernels).get_signature_runner()
((name, details),) = runner.get_input_details().items()
x = images[-1:]
if quantized:
    scale, zero = details["quantization"]
    x = np.clip(np.rint(x / scale) + zero, -128, 127).astype(np.int8)
np.savez(folder / "inputs.npz", input=x)
np.savez(folder / "outputs.npz", *runner(**{name: x}).values())
