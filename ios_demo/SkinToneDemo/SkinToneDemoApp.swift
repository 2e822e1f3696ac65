import SwiftUI

@main
struct SkinToneDemoApp: App {
  var body: some Scene {
    WindowGroup { DemoView() }
  }
}
