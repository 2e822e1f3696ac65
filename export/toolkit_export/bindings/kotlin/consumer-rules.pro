# LiteRT's own rules and Android's default ones keep these too, but an app may leave those out.

# GpuDelegateFactory finds this class by name.
-keep class org.tensorflow.lite.gpu.GpuDelegate { <init>(...); }

# Native methods are bound by their own and their class's name.
-keepclasseswithmembernames class org.tensorflow.lite.** { native <methods>; }
