// Signatures: Android 14's core/api/current.txt.
package android.content;

import android.annotation.NonNull;
import android.app.ActivityManager;
import android.content.res.AssetManager;

public abstract class Context {
    public abstract AssetManager getAssets();

    public final <T> T getSystemService(@NonNull Class<T> serviceClass) {
        return serviceClass.cast(new ActivityManager());
    }
}
