// Signatures: Android 14's core/api/current.txt.
package android.graphics;

import android.annotation.NonNull;
import java.util.Arrays;

/** Holds sRGB pixels, and refuses what Android documents that it refuses. */
public final class Bitmap {
    public enum Config { ARGB_8888, HARDWARE }

    private final int[] colors;
    private final int width;
    private final Config config;

    private Bitmap(int[] colors, int width, Config config) {
        this.colors = colors;
        this.width = width;
        this.config = config;
    }

    public static Bitmap createBitmap(@NonNull int[] colors, int width, int height, Config config) {
        if (colors.length < width * height) throw new ArrayIndexOutOfBoundsException();
        return new Bitmap(Arrays.copyOf(colors, width * height), width, config);
    }

    public Bitmap copy(Config config, boolean isMutable) {
        return new Bitmap(colors, width, config);
    }

    public Config getConfig() {
        return config;
    }

    public int getWidth() {
        return width;
    }

    public int getHeight() {
        return colors.length / width;
    }

    public void getPixels(
            int[] pixels, int offset, int stride, int x, int y, int width, int height) {
        if (config == Config.HARDWARE) {
            throw new IllegalStateException("The bitmap is held by the GPU.");
        }
        boolean inside = x >= 0 && y >= 0 && x + width <= getWidth() && y + height <= getHeight();
        if (!inside || Math.abs(stride) < width) {
            throw new IllegalArgumentException("The area or the stride does not fit.");
        }
        for (int row = 0; row < height; row++) {
            int start = (y + row) * getWidth() + x;
            System.arraycopy(colors, start, pixels, offset + row * stride, width);
        }
    }
}
