// Signatures: Android 14's core/api/current.txt.
package android.graphics;

public class ImageFormat {
    public static final int JPEG = 0x100;
    public static final int YUV_420_888 = 0x23;
}
