/// How photos became a network's picture when it was calibrated. It follows photos/fitting.py.
struct Fit {
  let width: Int
  let height: Int
  let whole: Bool
  let crop: Double
  let samples: Int
  let padding: UInt8

  func run(_ photo: Picture<some Pixels>) -> Fitted {
    let own = Point(x: Double(photo.width), y: Double(photo.height))
    let (across, down) = (own.x / Double(width), own.y / Double(height))
    let step = whole ? max(across, down) : crop * min(across, down)
    let origin = own.minus(Point(x: step * Double(width), y: step * Double(height))).over(2)
    // A pixel whose centre lies outside the photo is padding.
    func shown(from start: Double, of count: Int) -> Range<Int> {
      let margin = clamp(Int((-start / step - 0.5).rounded(.up)), to: (count - 1) / 2)
      return margin..<count - margin
    }
    let view = View(origin: origin, step: Point(x: step, y: 0), size: width)
    let (rows, columns) = (shown(from: origin.y, of: height), shown(from: origin.x, of: width))
    var rgb = [UInt8](repeating: padding, count: width * height * 3)
    photo.resample(view, Part(rows: rows, columns: columns, most: samples), into: &rgb)
    if photo.isDisplayP3 { convertDisplayP3(&rgb) }  // which leaves a grey as it is
    return Fitted(rgb: rgb, origin: origin, step: step, photo: own)
  }
}

/// The picture's point p shows the photo's point origin + step * p.
struct Fitted {
  let rgb: [UInt8]
  let origin: Point
  let step: Double
  let photo: Point

  func inPhoto(_ x: Float, _ y: Float) -> Point {
    origin.plus(Point(x: step * Double(x), y: step * Double(y)))
  }
}
