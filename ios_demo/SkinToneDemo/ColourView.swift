import SkinToneKit
import SwiftUI

let disagreement = "The frames disagree. Start again with one face, in steady light."

struct ColourView: View {
  @Binding var screen: Screen.Colour

  var body: some View {
    let ranking = screen.ranking
    let lab = ranking.lab
    let reading = String(format: "L* %.1f, a* %.1f, b* %.1f", lab.l, lab.a, lab.b)
    VStack(spacing: 12) {
      ForEach(screen.estimate.advice, id: \.self) { Text($0.message) }
      if screen.severalFaces { Text("There are several faces. This is the largest.") }
      if screen.estimate.disagree { Text(disagreement) }
      heading("Your skin colour")
      swatch(lab, size: 160)
      Text(reading)
      if screen.estimate.uncertain {
        Text("The estimate is uncertain. Slide until the colour matches your skin.")
      }
      if screen.showsSlider {
        slider(reading: reading)
      } else {
        Button("Adjust the colour") { screen.sliderRequested = true }
      }
      shades(ranking)
    }
  }

  private func slider(reading: String) -> some View {
    let colours = screen.estimate.bar.map { Color(srgb: $0) }
    return VStack {
      LinearGradient(colors: colours, startPoint: .leading, endPoint: .trailing)
        .frame(height: 40)
        .clipShape(Capsule())
        .accessibilityHidden(true)
      Slider(value: $screen.sliderPosition, in: -1...1)
        .accessibilityLabel("Adjust the colour")
        .accessibilityValue(reading)
    }
    .environment(\.layoutDirection, .leftToRight)  // so that bar and slider run the same way
  }

  @ViewBuilder private func shades(_ ranking: Ranking) -> some View {
    heading("Best shades")
    if Bundled.webColours {
      Text("These shades were not measured: they are web colours, so the matches will be off.")
    }
    if screen.shades.isEmpty {
      Text(verbatim: "To list shades, export the bundle with --shades.")
    } else if ranking.nothingClose {
      Text("No shade in this range is close. These come nearest.")
    }
    if let best = ranking.matches.first {
      HStack(alignment: .top, spacing: 12) {
        choice(ranking.cooler, "Cooler")
        choice(best, "Best match")
        choice(ranking.warmer, "Warmer")
      }
      Toggle("Show all shades", isOn: $screen.allShadesRequested)
    }
    ForEach(screen.listed, id: \.index) { match in
      HStack(spacing: 12) {
        swatch(match.shade.lab, size: 40)
        Text(verbatim: match.shade.name)
        Spacer()
        Text("ΔE \(match.deltaE, specifier: "%.1f")")
      }
      .accessibilityElement(children: .combine)
    }
  }

  /// It keeps its place without a match, so that the best stays in the middle.
  private func choice(_ match: Match?, _ label: LocalizedStringKey) -> some View {
    VStack(spacing: 4) {
      if let match {
        Text(label).font(.subheadline)
        swatch(match.shade.lab, size: 64)
        Text(verbatim: match.shade.name).multilineTextAlignment(.center)
      } else {
        Color.clear.frame(height: 0)
      }
    }
    .frame(maxWidth: .infinity)
    .accessibilityElement(children: .combine)
  }

  private func heading(_ text: LocalizedStringKey) -> some View {
    Text(text).font(.title2).accessibilityAddTraits(.isHeader)
  }

  private func swatch(_ lab: Lab, size: CGFloat) -> some View {
    Circle()
      .fill(Color(srgb: lab.srgb))
      .frame(width: size, height: size)
      .accessibilityIgnoresInvertColors()
  }
}

extension Color {
  fileprivate init(srgb: SRGB) {
    self.init(.sRGB, red: srgb.red, green: srgb.green, blue: srgb.blue)
  }
}
