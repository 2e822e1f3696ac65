// Signatures: Android 14's core/api/current.txt.
package android.os;

public class Build {
    public static final String HARDWARE = "stand-in";
    public static final String MANUFACTURER = "No";
    public static final String MODEL = "phone";

    public static class VERSION {
        public static final String RELEASE = "14";
        // No constant, as on a phone: the compiler must not fold a comparison with it.
        public static final int SDK_INT = Integer.parseInt("34");
    }
}
