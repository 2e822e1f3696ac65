// Signatures: Android 14's core/api/current.txt.
package android.graphics;

public class PointF {
    public float x;
    public float y;

    public PointF(float x, float y) {
        this.x = x;
        this.y = y;
    }
}
