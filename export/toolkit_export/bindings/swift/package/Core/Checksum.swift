import Foundation

/// The checksum that bundle.json holds for a file, or for a folder such as a Core ML package.
func checksum(of url: URL, sha256: (Data) throws -> String) throws -> String {
  guard try isFolder(url) else { return try sha256(Data(contentsOf: url)) }
  let lines = try FileManager.default.subpathsOfDirectory(atPath: url.path).sorted()
    .filter { try !isFolder(url.appendingPathComponent($0)) }
    .map { "\(try sha256(Data(contentsOf: url.appendingPathComponent($0))))  \($0)\n" }
  return try sha256(Data(lines.joined().utf8))
}

private func isFolder(_ url: URL) throws -> Bool {
  try url.resourceValues(forKeys: [.isDirectoryKey]).isDirectory == true
}
