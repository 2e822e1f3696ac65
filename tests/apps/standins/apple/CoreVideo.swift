// Signatures: developer.apple.com/documentation/corevideo.
// Every row is padded, and a buffer has an address only while it is locked.

@_exported import CoreGraphics

public typealias CVImageBuffer = CVBuffer
public typealias CVPixelBuffer = CVImageBuffer
public typealias CVReturn = Int32

public let kCVReturnSuccess: CVReturn = 0
public let kCVReturnInvalidPixelFormat: CVReturn = -6680

public let kCVPixelFormatType_32BGRA: OSType = 0x4247_5241
public let kCVPixelFormatType_32ARGB: OSType = 0x20
public let kCVPixelFormatType_420YpCbCr8BiPlanarFullRange: OSType = 0x3432_3066
public let kCVPixelFormatType_420YpCbCr8BiPlanarVideoRange: OSType = 0x3432_3076

public var kCVPixelBufferIOSurfacePropertiesKey: CFString { "IOSurfaceProperties" }
public var kCVImageBufferYCbCrMatrixKey: CFString { "CVImageBufferYCbCrMatrix" }
public var kCVImageBufferYCbCrMatrix_ITU_R_601_4: CFString { "ITU_R_601_4" }
public var kCVImageBufferYCbCrMatrix_ITU_R_709_2: CFString { "ITU_R_709_2" }
public var kCVImageBufferColorPrimariesKey: CFString { "CVImageBufferColorPrimaries" }
public var kCVImageBufferColorPrimaries_ITU_R_709_2: CFString { "ITU_R_709_2" }
public var kCVImageBufferColorPrimaries_P3_D65: CFString { "P3_D65" }

public struct CVPixelBufferLockFlags: OptionSet, Sendable {
  public static let readOnly = Self(rawValue: 1)
  public let rawValue: UInt64

  public init(rawValue: UInt64) { self.rawValue = rawValue }
}

public enum CVAttachmentMode: UInt32, Sendable {
  case shouldNotPropagate, shouldPropagate
}

/// Like Apple's, it is not `Sendable`.
public final class CVBuffer {
  struct Plane {
    let width: Int
    let height: Int
    let bytesPerRow: Int
    let memory: UnsafeMutableRawPointer

    init(width: Int, height: Int, bytesPerPixel: Int) {
      (self.width, self.height) = (width, height)
      bytesPerRow = (width * bytesPerPixel / 64 + 1) * 64
      memory = .allocate(byteCount: bytesPerRow * height, alignment: 64)
      memory.initializeMemory(as: UInt8.self, repeating: 0xA5, count: bytesPerRow * height)
    }
  }

  let format: OSType
  let planes: [Plane]
  var attachments: [CFString: CFTypeRef] = [:]
  @_spi(StandIn) public internal(set) var locks: [CVPixelBufferLockFlags] = []

  init(format: OSType, planes: [Plane]) { (self.format, self.planes) = (format, planes) }

  deinit {
    precondition(locks.isEmpty, "A pixel buffer was left locked.")
    for plane in planes { plane.memory.deallocate() }
  }
}

@discardableResult
public func CVPixelBufferCreate(
  _ allocator: CFAllocator?, _ width: Int, _ height: Int, _ pixelFormatType: OSType,
  _ pixelBufferAttributes: CFDictionary?, _ pixelBufferOut: UnsafeMutablePointer<CVPixelBuffer?>
) -> CVReturn {
  let planes: [CVBuffer.Plane]
  switch pixelFormatType {
  case kCVPixelFormatType_32BGRA, kCVPixelFormatType_32ARGB:
    planes = [.init(width: width, height: height, bytesPerPixel: 4)]
  case kCVPixelFormatType_420YpCbCr8BiPlanarFullRange,
    kCVPixelFormatType_420YpCbCr8BiPlanarVideoRange:
    planes = [
      .init(width: width, height: height, bytesPerPixel: 1),
      .init(width: (width + 1) / 2, height: (height + 1) / 2, bytesPerPixel: 2),
    ]
  default: return kCVReturnInvalidPixelFormat
  }
  pixelBufferOut.pointee = CVBuffer(format: pixelFormatType, planes: planes)
  return kCVReturnSuccess
}

@discardableResult
public func CVPixelBufferLockBaseAddress(
  _ buffer: CVPixelBuffer, _ lockFlags: CVPixelBufferLockFlags
) -> CVReturn {
  buffer.locks.append(lockFlags)
  return kCVReturnSuccess
}

@discardableResult
public func CVPixelBufferUnlockBaseAddress(
  _ buffer: CVPixelBuffer, _ unlockFlags: CVPixelBufferLockFlags
) -> CVReturn {
  precondition(buffer.locks.popLast() == unlockFlags, "Unlock with the flags that locked.")
  return kCVReturnSuccess
}

public func CVPixelBufferGetPixelFormatType(_ buffer: CVPixelBuffer) -> OSType { buffer.format }

public func CVPixelBufferGetWidth(_ buffer: CVPixelBuffer) -> Int { buffer.planes[0].width }

public func CVPixelBufferGetHeight(_ buffer: CVPixelBuffer) -> Int { buffer.planes[0].height }

public func CVPixelBufferGetBytesPerRow(_ buffer: CVPixelBuffer) -> Int {
  precondition(buffer.planes.count == 1, "Ask a planar buffer about one plane.")
  return buffer.planes[0].bytesPerRow
}

public func CVPixelBufferGetBaseAddress(_ buffer: CVPixelBuffer) -> UnsafeMutableRawPointer? {
  precondition(buffer.planes.count == 1, "Ask a planar buffer about one plane.")
  return buffer.locks.isEmpty ? nil : buffer.planes[0].memory
}

public func CVPixelBufferGetBytesPerRowOfPlane(_ buffer: CVPixelBuffer, _ plane: Int) -> Int {
  buffer.planes.count == 1 ? 0 : buffer.planes[plane].bytesPerRow
}

public func CVPixelBufferGetBaseAddressOfPlane(
  _ buffer: CVPixelBuffer, _ plane: Int
) -> UnsafeMutableRawPointer? {
  buffer.planes.count == 1 || buffer.locks.isEmpty ? nil : buffer.planes[plane].memory
}

public func CVBufferSetAttachment(
  _ buffer: CVBuffer, _ key: CFString, _ value: CFTypeRef, _ attachmentMode: CVAttachmentMode
) {
  buffer.attachments[key] = value
}

public func CVBufferCopyAttachment(
  _ buffer: CVBuffer, _ key: CFString, _ attachmentMode: UnsafeMutablePointer<CVAttachmentMode>?
) -> CFTypeRef? {
  buffer.attachments[key]
}
