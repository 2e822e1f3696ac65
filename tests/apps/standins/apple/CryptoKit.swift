// Signatures: developer.apple.com/documentation/cryptokit.

import Foundation

public struct SHA256Digest: Sequence, Sendable {
  let bytes: [UInt8]

  public func makeIterator() -> Array<UInt8>.Iterator { bytes.makeIterator() }
}

public struct SHA256: Sendable {
  /// Gives the digest in hexadecimal.
  @_spi(StandIn) nonisolated(unsafe) public static var standIn: ((Data) throws -> String)!

  public static func hash<D: DataProtocol>(data: D) -> SHA256Digest {
    let digits = try! standIn(Data(data)).map { UInt8($0.hexDigitValue!) }
    return SHA256Digest(bytes: (0..<32).map { digits[2 * $0] << 4 | digits[2 * $0 + 1] })
  }
}
