# LiteRT's native code finds this class by name, and its own rules do not keep it. Without it, a
# shrunk app aborts where it should get an exception, as on a phone whose GPU refuses the model.
-keep class com.google.ai.edge.litert.LiteRtException { *; }

# Native methods are bound by their own and their class's name. Android's default rules keep those
# too, but an app may leave them out.
-keepclasseswithmembernames class com.google.ai.edge.litert.** { native <methods>; }
