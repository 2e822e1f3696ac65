extension Lab {
  var length: Double { dot(self).squareRoot() }

  func plus(_ other: Lab) -> Lab { Lab(l: l + other.l, a: a + other.a, b: b + other.b) }

  func minus(_ other: Lab) -> Lab { plus(other.times(-1)) }

  func times(_ factor: Double) -> Lab { Lab(l: l * factor, a: a * factor, b: b * factor) }

  func dot(_ other: Lab) -> Double { l * other.l + a * other.a + b * other.b }

  fileprivate func cross(_ other: Lab) -> Lab {
    Lab(l: a * other.b - b * other.a, a: b * other.l - l * other.b, b: l * other.a - a * other.l)
  }
}

/// A 3x3 matrix over L*, a* and b*, as its rows.
struct Matrix: Equatable, Sendable {
  let l, a, b: Lab

  var values: [Double] { [l, a, b].flatMap { [$0.l, $0.a, $0.b] } }
  var trace: Double { l.l + a.a + b.b }
  var determinant: Double { l.dot(a.cross(b)) }

  var transposed: Matrix {
    Matrix(
      l: Lab(l: l.l, a: a.l, b: b.l), a: Lab(l: l.a, a: a.a, b: b.a), b: Lab(l: l.b, a: a.b, b: b.b)
    )
  }

  var inverse: Matrix {
    Matrix(l: a.cross(b), a: b.cross(l), b: l.cross(a)).transposed.times(1 / determinant)
  }

  /// A covariance's largest eigenvector, with L* not negative. Squaring leaves only that one.
  var longestAxis: Lab {
    var power = self
    for _ in 0..<40 {
      power = power.times(power)
      power = power.times(1 / power.trace)
    }
    let row = [power.a, power.b].reduce(power.l) { $1.length > $0.length ? $1 : $0 }
    return row.times((row.l < 0 ? -1 : 1) / row.length)
  }

  func plus(_ other: Matrix) -> Matrix {
    Matrix(l: l.plus(other.l), a: a.plus(other.a), b: b.plus(other.b))
  }

  func times(_ factor: Double) -> Matrix { eachRow { $0.times(factor) } }

  func times(_ vector: Lab) -> Lab { Lab(l: l.dot(vector), a: a.dot(vector), b: b.dot(vector)) }

  func times(_ other: Matrix) -> Matrix { eachRow { other.transposed.times($0) } }

  /// The covariance of this matrix times a vector whose parts have these variances.
  func spreading(_ variances: Lab) -> Matrix {
    eachRow { Lab(l: $0.l * variances.l, a: $0.a * variances.a, b: $0.b * variances.b) }
      .times(transposed)
  }

  private func eachRow(_ change: (Lab) -> Lab) -> Matrix {
    Matrix(l: change(l), a: change(a), b: change(b))
  }
}

extension Matrix {
  /// Of nine numbers, row by row.
  init(_ values: [Double]) {
    func row(_ first: Int) -> Lab {
      Lab(l: values[first], a: values[first + 1], b: values[first + 2])
    }
    self.init(l: row(0), a: row(3), b: row(6))
  }
}

func sum(_ terms: [Matrix]) -> Matrix { terms.dropFirst().reduce(terms[0]) { $0.plus($1) } }

/// The lower Cholesky factor of nine numbers.
func cholesky(_ covariance: [Double]) -> Matrix {
  // Only a long, thin covariance that was rounded to half precision meets the floor.
  func pivot(_ variance: Double) -> Double {
    max(variance, Rules.sigmaFloor * Rules.sigmaFloor).squareRoot()
  }
  let ll = pivot(covariance[0])
  let al = covariance[3] / ll
  let aa = pivot(covariance[4] - al * al)
  let bl = covariance[6] / ll
  let ba = (covariance[7] - bl * al) / aa
  let bb = pivot(covariance[8] - bl * bl - ba * ba)
  return Matrix(l: Lab(l: ll, a: 0, b: 0), a: Lab(l: al, a: aa, b: 0), b: Lab(l: bl, a: ba, b: bb))
}
