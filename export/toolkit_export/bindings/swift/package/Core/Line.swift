/// A position or a step among stored pixels, in whole numbers with 32 binary places.
struct Fixed {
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

/// A line of places, each of which adds up bilinear samples.
///
/// Fetching is apart from arithmetic, so that the compiler can do the arithmetic of four samples at
/// once. Pointers and `while` keep a debug build usable, which `SIMD4` and `for` would not.
final class Line {
  private let count: Int
  private let step: Fixed
  /// The pixels around each sample: all the upper left ones, then upper right, and the lower two.
  private let corners: UnsafeMutablePointer<Int32>
  /// One channel after another.
  private let sums: UnsafeMutablePointer<Float>

  init(count: Int, step: Fixed) {
    (self.count, self.step) = (count, step)
    corners = .allocate(capacity: 4 * count)
    sums = .allocate(capacity: 3 * count)
    sums.initialize(repeating: 0, count: 3 * count)
  }

  deinit {
    corners.deallocate()
    sums.deallocate()
  }

  /// Adds one sample to each place.
  func add(_ picture: Picture<some Pixels>, from start: Fixed) {
    if isInside(picture, from: start) {
      fetch(picture, from: start) { index, _ in index }
    } else {
      fetch(picture, from: start, limit: clamp)
    }
    blend(picture.pixels, from: start)
  }

  /// After `n` additions, writes every `n` places as one pixel, and starts again from zero.
  func moveMeans(of n: Int, to rgb: UnsafeMutablePointer<UInt8>, stride: Int) {
    let (pixels, sums, levels) = (count / n, sums, corners)
    @inline(__always) func average(_ n: Int) {
      var index = 0
      while index < 3 &* pixels {
        var (sum, place) = (sums[index &* n], 1)
        while place < n { (sum, place) = (sum + sums[index &* n &+ place], place &+ 1) }
        // A double of 2 to the 52nd has no fraction, so adding it rounds. The nudge sends halves up.
        let rounded = Double(sum * (1 / Float(n &* n))) + 0x1p-30 + 0x1p52
        (levels[index], index) = (Int32(truncatingIfNeeded: rounded.bitPattern), index &+ 1)
      }
    }
    if n == 2 { average(2) } else { average(n) }  // a constant lets it do four at once
    var (rgb, next) = (rgb, levels)
    while next != levels + pixels {
      rgb[0] = UInt8(truncatingIfNeeded: next[0])
      rgb[1] = UInt8(truncatingIfNeeded: next[pixels])
      rgb[2] = UInt8(truncatingIfNeeded: next[2 &* pixels])
      (rgb, next) = (rgb + stride, next + 1)
    }
    sums.update(repeating: 0, count: 3 * count)
  }

  private func isInside(_ picture: Picture<some Pixels>, from start: Fixed) -> Bool {
    func holds(_ place: Fixed) -> Bool {
      let (column, row) = (place.x >> 32, place.y >> 32)
      return column >= 0 && column < picture.columns - 1 && row >= 0 && row < picture.rows - 1
    }
    return holds(start) && holds(start.moved(count - 1, step))
  }

  @inline(__always)
  private func fetch(_ picture: Picture<some Pixels>, from start: Fixed, limit: (Int, Int) -> Int) {
    let (pixels, lastColumn, lastRow) = (picture.pixels, picture.columns - 1, picture.rows - 1)
    let (count, step, end) = (count, step, corners + count)
    var (x, y, next) = (start.x, start.y, corners)
    while next != end {
      let (left, right) = (limit(x &>> 32, lastColumn), limit(x &>> 32 &+ 1, lastColumn))
      let (top, bottom) = (limit(y &>> 32, lastRow), limit(y &>> 32 &+ 1, lastRow))
      let upper = (pixels.bits(column: left, row: top), pixels.bits(column: right, row: top))
      next[2 &* count] = pixels.bits(column: left, row: bottom)
      next[3 &* count] = pixels.bits(column: right, row: bottom)
      (next[0], next[count]) = upper
      (x, y, next) = (x &+ step.x, y &+ step.y, next + 1)
    }
  }

  private func blend(_ pixels: some Pixels, from start: Fixed) {
    // Only the fractions of positions matter here.
    var (x, y) = (UInt32(truncatingIfNeeded: start.x), UInt32(truncatingIfNeeded: start.y))
    let (dx, dy) = (UInt32(truncatingIfNeeded: step.x), UInt32(truncatingIfNeeded: step.y))
    let (count, corners) = (count, corners)
    let (red, green, blue) = (sums, sums + count, sums + 2 * count)
    var index = 0
    while index < count {
      let right = Float(Int32(bitPattern: x &>> 8)) * 0x1p-24
      let lower = Float(Int32(bitPattern: y &>> 8)) * 0x1p-24
      let both = right * lower
      var sum = (red: red[index], green: green[index], blue: blue[index])
      @inline(__always) func add(corner: Int, weight: Float) {
        let colour = pixels.colour(of: corners[corner &* count &+ index])
        sum.red += weight * colour.red
        sum.green += weight * colour.green
        sum.blue += weight * colour.blue
      }
      add(corner: 0, weight: 1 - right - (lower - both))
      add(corner: 1, weight: right - both)
      add(corner: 2, weight: lower - both)
      add(corner: 3, weight: both)
      (red[index], green[index], blue[index]) = sum
      (x, y, index) = (x &+ dx, y &+ dy, index &+ 1)
    }
  }
}
