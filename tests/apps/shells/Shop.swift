// Uses the Swift package of a project that holds the skin model and two networks.

@_spi(StandIn) import CoreML
@_spi(StandIn) import CryptoKit
import Foundation
import ShopSDK

func skinTone() async throws -> SkinTone { try await SkinTone() }

@main
struct Shop {
  static func main() async throws {
    MLModel.standIn = { name in
      let json = try contents(of: "\(name).json")
      let ports = try JSONDecoder().decode(MLModelDescription.self, from: json)
      if name == "Halving" { return (ports, { ["half": $0["ids"]!.map { $0 / 2 }] }) }
      return (ports, { ["scores": Array($0["image"]!.prefix(3))] })
    }
    SHA256.standIn = sha256sum
    let half = try await HalvingRunner().run([3, 8]).half
    let scores = try await TintRunner().run([UInt8](repeating: 7, count: 72)).scores
    let stored = Data(#"{"name": "Sand", "lab": {"l": 60, "a": 10, "b": 15}}"#.utf8)
    let plain = try JSONDecoder().decode(Shade.self, from: stored)
    precondition(plain == Shade(name: "Sand", lab: Lab(l: 60, a: 10, b: 15)))
    let columns = Bundled.shades[2].columns
    let parts = ["\(half[0])", "\(scores[0])", columns["sku"]!, columns["a \"$note"]!]
    try Data(parts.joined(separator: " ").utf8).write(to: URL(fileURLWithPath: "swift.txt"))
  }
}
