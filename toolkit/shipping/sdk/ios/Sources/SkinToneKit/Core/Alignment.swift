private let maxSamples = 16  // along each side of a crop's pixel

/// The contract's crop as RGB bytes: each pixel is the mean of a grid of bilinear samples.
func align(_ picture: any Picture, leftEye: Point, rightEye: Point) throws -> [UInt8] {
  let size = Rules.size
  let transform = Similarity(leftEye: leftEye, rightEye: rightEye)
  let region = transform.footprint(in: picture)
  let sampler = Sampler(region: region, pixels: try picture.rgbx(in: region))
  let n = min(max(Int((transform.scale - 1e-6).rounded(.up)), 1), maxSamples)
  let offsets = (0..<n).map { (Double($0) + 0.5) / Double(n) }
  var crop: [UInt8] = []
  crop.reserveCapacity(size * size * 3)
  for pixel in 0..<size * size {
    var sum = Sum()
    for v in offsets {
      for u in offsets {
        let point = transform.apply(u: Double(pixel % size) + u, v: Double(pixel / size) + v)
        sampler.addSample(at: point, to: &sum)
      }
    }
    crop.append(UInt8(sum.red / Double(n * n) + 0.5))
    crop.append(UInt8(sum.green / Double(n * n) + 0.5))
    crop.append(UInt8(sum.blue / Double(n * n) + 0.5))
  }
  return crop
}

/// Takes a point (u, v) of the crop to the picture.
private struct Similarity {
  let leftEye: Point
  let cos: Double
  let sin: Double
  var scale: Double { (cos * cos + sin * sin).squareRoot() }

  init(leftEye: Point, rightEye: Point) {
    self.leftEye = leftEye
    cos = (rightEye.x - leftEye.x) / (Rules.rightEye.x - Rules.leftEye.x)
    sin = (rightEye.y - leftEye.y) / (Rules.rightEye.x - Rules.leftEye.x)
  }

  func apply(u: Double, v: Double) -> Point {
    let across = u - Rules.leftEye.x
    let down = v - Rules.leftEye.y
    return Point(x: leftEye.x + cos * across - sin * down, y: leftEye.y + sin * across + cos * down)
  }

  /// Every pixel that a sample can touch.
  func footprint(in picture: any Picture) -> Region {
    let edges = [0, Double(Rules.size)]
    let corners = edges.flatMap { u in edges.map { v in apply(u: u, v: v) } }
    let columns = span(corners.map(\.x).sorted(), length: picture.width)
    let rows = span(corners.map(\.y).sorted(), length: picture.height)
    return Region(
      left: columns.lowerBound, top: rows.lowerBound, width: columns.count, height: rows.count)
  }

  private func span(_ corners: [Double], length: Int) -> ClosedRange<Int> {
    let first = Int((corners[0] - 0.5).rounded(.down))
    let last = Int((corners[3] - 0.5).rounded(.up))
    return (first...last).clamped(to: 0...length - 1)
  }
}

private struct Sum {
  var red = 0.0
  var green = 0.0
  var blue = 0.0
}

/// Bilinear samples of the encoded sRGB values, with the edges repeated.
private struct Sampler {
  let region: Region
  let pixels: [UInt8]

  func addSample(at point: Point, to sum: inout Sum) {
    let x = min(max(point.x - 0.5 - Double(region.left), 0), Double(region.width - 1))
    let y = min(max(point.y - 0.5 - Double(region.top), 0), Double(region.height - 1))
    let (left, top) = (Int(x), Int(y))
    let (right, bottom) = (min(left + 1, region.width - 1), min(top + 1, region.height - 1))
    let (across, down) = (x - Double(left), y - Double(top))
    add(left, top, weight: (1 - across) * (1 - down), to: &sum)
    add(right, top, weight: across * (1 - down), to: &sum)
    add(left, bottom, weight: (1 - across) * down, to: &sum)
    add(right, bottom, weight: across * down, to: &sum)
  }

  private func add(_ column: Int, _ row: Int, weight: Double, to sum: inout Sum) {
    let start = (row * region.width + column) * 4
    sum.red += weight * Double(pixels[start])
    sum.green += weight * Double(pixels[start + 1])
    sum.blue += weight * Double(pixels[start + 2])
  }
}
