// Signatures: Android 14's core/api/current.txt.
package android.media;

import android.graphics.Rect;
import java.nio.ByteBuffer;

/**
 * A test's subclass should do as cameras do: give direct buffers with padded rows, which end at the
 * last row's last sample.
 */
public abstract class Image implements AutoCloseable {
    public abstract static class Plane {
        public abstract ByteBuffer getBuffer();

        public abstract int getPixelStride();

        public abstract int getRowStride();
    }

    public abstract int getFormat();

    public abstract int getWidth();

    public abstract int getHeight();

    public abstract Plane[] getPlanes();

    public Rect getCropRect() {
        return new Rect(0, 0, getWidth(), getHeight());
    }

    @Override
    public abstract void close();
}
