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
    for place in across.pixels {
      for index in 0..<n { line.add(self, from: start.moved(place * n + index, across.step)) }
      let offset = place * across.bytes + along.pixels.lowerBound * along.bytes
      rgb.withUnsafeMutableBufferPointer {
        line.moveMeans(of: n, to: $0.baseAddress! + offset, stride: along.bytes)
      }
    }
  }
}
