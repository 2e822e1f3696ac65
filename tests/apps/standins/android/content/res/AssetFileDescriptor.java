// Signatures: Android 14's core/api/current.txt.
package android.content.res;

import java.io.Closeable;
import java.io.File;
import java.io.FileDescriptor;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;

/** As in an APK, the asset lies in the middle of a larger file. */
public class AssetFileDescriptor implements Closeable {
    private static final int MARGIN = 100;

    private final RandomAccessFile apk;
    private final long length;

    AssetFileDescriptor(File asset) throws IOException {
        File file = File.createTempFile("app", ".apk");
        apk = new RandomAccessFile(file, "rw");
        Files.delete(file.toPath());
        length = asset.length();
        apk.setLength(length + 2 * MARGIN);
        apk.seek(MARGIN);
        apk.write(Files.readAllBytes(asset.toPath()));
    }

    public FileDescriptor getFileDescriptor() {
        try {
            return apk.getFD();
        } catch (IOException error) {
            throw new IllegalStateException(error);
        }
    }

    public long getStartOffset() {
        return MARGIN;
    }

    public long getDeclaredLength() {
        return length;
    }

    @Override
    public void close() throws IOException {
        apk.close();
    }
}
