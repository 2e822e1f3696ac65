// Signatures: Android 14's core/api/current.txt.
package android.content.res;

import android.annotation.NonNull;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;

public final class AssetManager {
    private final File folder;

    /** Only the stand-in has this. */
    public AssetManager(File folder) {
        this.folder = folder;
    }

    @NonNull
    public InputStream open(@NonNull String fileName) throws IOException {
        return new FileInputStream(new File(folder, fileName));
    }

    @NonNull
    public AssetFileDescriptor openFd(@NonNull String fileName) throws IOException {
        return new AssetFileDescriptor(new File(folder, fileName));
    }
}
