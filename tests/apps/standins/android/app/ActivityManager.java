// Signatures: Android 14's core/api/current.txt.
package android.app;

import android.content.pm.ConfigurationInfo;

public class ActivityManager {
    public ConfigurationInfo getDeviceConfigurationInfo() {
        return new ConfigurationInfo();
    }
}
