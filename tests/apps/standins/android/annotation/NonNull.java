// Kotlin takes this annotation by its name.
package android.annotation;

public @interface NonNull {}
