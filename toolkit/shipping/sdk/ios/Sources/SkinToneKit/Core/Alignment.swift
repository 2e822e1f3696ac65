extension Picture {
  /// The contract's crop, as sRGB bytes.
  func align(_ eyes: Eyes, into rgb: inout [UInt8]) {
    let step = eyes.right.minus(eyes.left).over(Rules.cropEyes.distance)
    let origin = eyes.left.minus(step.times(Rules.cropEyes.left))
    resample(origin: origin, step: step, size: Rules.size, most: Rules.maxSamples, into: &rgb)
    if isDisplayP3 { convertDisplayP3(&rgb) }
  }

  /// Fills `rgb` with the square whose point p shows the upright picture's point origin + step * p.
  /// Each pixel is the mean of up to `most` x `most` bilinear samples, with the edges repeated.
  func resample(origin: Point, step: Point, size: Int, most: Int, into rgb: inout [UInt8]) {
    precondition(rgb.count == size * size * 3)
    let n = Int(min(max((step.length - 1e-6).rounded(.up), 1), Double(most)))
    let (spacing, half) = (step.over(Double(n)), Point(x: 0.5, y: 0.5))
    let first = Fixed(stored(origin.plus(spacing.times(half)).minus(half)))
    let across = Fixed(storedStep(spacing))
    let down = Fixed(storedStep(spacing.times(Point(x: 0, y: 1))))
    let sampler = Sampler(self, weight: (1 << 24) / (n * n))
    var sums = [Sum](repeating: Sum(), count: size)
    for row in 0..<size {
      for index in 0..<n * n {  // one sample of every pixel in the row
        let start = first.moved(row * n + index / n, down).moved(index % n, across)
        sampler.add(from: start, step: Fixed().moved(n, across), to: &sums)
      }
      rgb.withUnsafeMutableBufferPointer { rgb in
        for column in 0..<size {
          sums[column].move(to: rgb.baseAddress! + (row * size + column) * 3)
        }
      }
    }
  }
}

/// A position or a step in whole numbers, with 32 binary places.
private struct Fixed {
  var x = 0
  var y = 0

  func moved(_ count: Int, _ step: Fixed) -> Fixed {
    Fixed(x: x &+ count &* step.x, y: y &+ count &* step.y)
  }
}

extension Fixed {
  init(_ point: Point) {
    func whole(_ value: Double) -> Int { Int((min(max(value, -1e9), 1e9) * 0x1p32).rounded()) }
    self.init(x: whole(point.x), y: whole(point.y))
  }
}

/// Pixels whose weights add up to 2 to the 24th. Red and blue share a number, to save work.
private struct Sum {
  private var redAndBlue = 0
  private var green = 0

  @inline(__always) mutating func add(_ argb: Int, weight: Int) {
    redAndBlue &+= weight &* ((argb | argb &<< 16) & 0xFF_0000_00FF)
    green &+= weight &* (argb & 0xFF00)
  }

  @inline(__always) mutating func move(to rgb: UnsafeMutablePointer<UInt8>) {
    func level(_ total: Int) -> UInt8 { UInt8(truncatingIfNeeded: (total &+ 0x80_0000) &>> 24) }
    rgb[0] = level(redAndBlue &>> 32)
    rgb[1] = level(green &>> 8)
    rgb[2] = level(redAndBlue)
    self = Sum()
  }
}

private struct Sampler<Stored: Pixels> {
  private let pixels: Stored
  private let weight, lastX, lastY, nextColumn, nextRow: Int

  init(_ picture: Picture<Stored>, weight: Int) {
    pixels = picture.pixels
    self.weight = weight
    // Just short of the last pixel, so that a sample always has a next one.
    lastX = max((picture.columns - 1) << 32 - 1, 0)
    lastY = max((picture.rows - 1) << 32 - 1, 0)
    nextColumn = min(picture.columns - 1, 1)
    nextRow = min(picture.rows - 1, 1)
  }

  /// Adds one bilinear sample to each sum.
  func add(from start: Fixed, step: Fixed, to sums: inout [Sum]) {
    var (anyX, anyY) = (start.x, start.y)
    sums.withUnsafeMutableBufferPointer { sums in
      var next = sums.baseAddress!
      let end = next + sums.count
      while next != end {
        let (x, y) = (clamp(anyX, to: lastX), clamp(anyY, to: lastY))
        let (column, row) = (x &>> 32, y &>> 32)
        let (right, lower) = (share(of: weight, at: x), share(of: weight, at: y))
        let both = share(of: right, at: y)
        var sum = next.pointee
        sum.add(pixels.argb(column: column, row: row), weight: weight &- right &- lower &+ both)
        sum.add(pixels.argb(column: column &+ nextColumn, row: row), weight: right &- both)
        sum.add(pixels.argb(column: column, row: row &+ nextRow), weight: lower &- both)
        sum.add(pixels.argb(column: column &+ nextColumn, row: row &+ nextRow), weight: both)
        next.pointee = sum
        next += 1
        anyX &+= step.x
        anyY &+= step.y
      }
    }
  }

  @inline(__always) private func share(of whole: Int, at position: Int) -> Int {
    (whole &* (position & 0xFFFF_FFFF) &+ 0x8000_0000) &>> 32
  }
}
