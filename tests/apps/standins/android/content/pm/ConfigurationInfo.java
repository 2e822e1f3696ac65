// Signatures: Android 14's core/api/current.txt.
package android.content.pm;

public class ConfigurationInfo {
    public int reqGlEsVersion = 0x30000;
}
