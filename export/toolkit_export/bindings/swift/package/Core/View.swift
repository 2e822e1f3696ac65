/// Rows of `size` pixels, whose point p shows the upright picture's point origin + step * p.
struct View {
  let origin: Point
  let step: Point
  let size: Int
}

/// Pixels of a view. Each is the mean of up to `most` x `most` bilinear samples, 64 x 64 at most.
struct Part {
  let rows: Range<Int>
  let columns: Range<Int>
  let most: Int
}

extension Picture {
  func resample(_ view: View, most: Int, into rgb: inout [UInt8]) {
    resample(view, Part(rows: 0..<view.size, columns: 0..<view.size, most: most), into: &rgb)
  }

  /// Beyond the picture, its edges repeat.
  func resample(_ view: View, _ part: Part, into rgb: inout [UInt8]) {
    precondition(part.columns.upperBound <= view.size)
    precondition(part.rows.upperBound * view.size * 3 <= rgb.count)
    let n = Int(min(max((view.step.length - 1e-6).rounded(.up), 1), Double(part.most)))
    let (spacing, half) = (view.step.over(Double(n)), Point(x: 0.5, y: 0.5))
    let first = Fixed(stored(view.origin.plus(spacing.times(half)).minus(half)))
    let downwards = spacing.times(Point(x: 0, y: 1))
    var along = (pixels: part.columns, step: Fixed(storedStep(spacing)), bytes: 3)
    var across = (pixels: part.rows, step: Fixed(storedStep(downwards)), bytes: 3 * view.size)
    // A camera's frame lies on its side, and is read faster along its stored rows.
    if abs(along.step.x) < abs(across.step.x) { swap(&along, &across) }
    let line = Line(count: along.pixels.count * n, step: along.step)
    let start = first.moved(along.pixels.lowerBound * n, along.step)
    func write(from picture: Picture<some Pixels>, start: Fixed) {
      for place in across.pixels {
        for index in 0..<n { line.add(picture, from: start.moved(place * n + index, across.step)) }
        let offset = place * across.bytes + along.pixels.lowerBound * along.bytes
        rgb.withUnsafeMutableBufferPointer {
          line.moveMeans(of: n, to: $0.baseAddress! + offset, stride: along.bytes)
        }
      }
    }
    // Close samples share pixels, so it is quicker to convert each of those once.
    guard pixels is YCbCrPixels, spacing.length < 1.5 else {
      return write(from: self, start: start)
    }
    let ends = [across.pixels.lowerBound, across.pixels.upperBound].map {
      start.moved($0 * n, across.step)
    }
    converted(around: ends + ends.map { $0.moved(along.pixels.count * n, along.step) }) {
      write(from: $0, start: start.moved(-1, $1))
    }
  }

  /// Lends a copy of the stored pixels that these places span, and where its first pixel lay.
  private func converted(around places: [Fixed], use: (Picture<BGRAPixels>, Fixed) -> Void) {
    func span(_ values: [Int], last: Int) -> ClosedRange<Int> {
      clamp(values.min()! >> 32, to: last)...clamp(values.max()! >> 32 + 1, to: last)
    }
    let (xs, ys) = (span(places.map(\.x), last: columns - 1), span(places.map(\.y), last: rows - 1))
    let (pixels, left, width) = (pixels, xs.lowerBound, xs.count)
    let copy = UnsafeMutablePointer<Int32>.allocate(capacity: width * ys.count)
    defer { copy.deallocate() }
    @inline(__always) func byte(_ level: Float) -> UInt32 { (level + 0x1p23).bitPattern & 0xFF }
    for row in ys {
      let line = copy + (row - ys.lowerBound) * width
      var index = 0
      while index < width {
        (line[index], index) = (pixels.bits(column: left &+ index, row: row), index &+ 1)
      }
      index = 0
      while index < width {
        let (red, green, blue) = pixels.colour(of: line[index])
        line[index] = Int32(bitPattern: byte(red) &<< 16 | byte(green) &<< 8 | byte(blue))
        index &+= 1
      }
    }
    let stored = BGRAPixels(plane: Plane(start: copy, bytesPerRow: 4 * width))
    let corner = Fixed(x: left << 32, y: ys.lowerBound << 32)
    use(Picture<BGRAPixels>(pixels: stored, columns: width, rows: ys.count), corner)
  }
}
