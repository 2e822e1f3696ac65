// Only the stand-ins have these.
package com.google.ai.edge.litert

/** Turns a model file into a function of the inputs. */
lateinit var loadStandIn: (ByteArray) -> StandIn

/** Each output is a `FloatArray` or an `IntArray`. */
typealias StandIn = (Map<String, FloatArray>) -> Map<String, Any>

/** Put together at run time, so that a shrinker no more sees it than a name in native code. */
internal fun inPackage(name: String) = "org.tensorflow.lite.$name"
