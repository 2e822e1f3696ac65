package sdk.core

import toolkit.bindings.Tensors

internal fun Tensors.checkFinite() = check(floats.values.all { it.all(Float::isFinite) }) {
    "The model gave NaN or infinity. Use the CPU, and run the self-test on this phone."
}
