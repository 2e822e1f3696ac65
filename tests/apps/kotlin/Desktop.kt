import java.io.File
import java.lang.foreign.Arena
import java.lang.foreign.FunctionDescriptor
import java.lang.foreign.Linker
import java.lang.foreign.MemoryLayout
import java.lang.foreign.MemorySegment
import java.lang.foreign.SymbolLookup
import java.lang.foreign.ValueLayout.ADDRESS
import java.lang.foreign.ValueLayout.JAVA_FLOAT
import java.lang.foreign.ValueLayout.JAVA_INT

/** A model file as a function, by LiteRT's C library, where a phone has its Kotlin one. */
fun desktopModel(path: String): (Map<String, FloatArray>) -> Map<String, FloatArray> {
    val arena = Arena.ofAuto()
    val session = call("open", ADDRESS, arena.allocateFrom(path))
    return { inputs ->
        for ((name, values) in inputs) {
            val numbers = arena.allocateFrom(JAVA_FLOAT, *values)
            call("write", null, session, arena.allocateFrom(name), numbers, values.size)
        }
        call("run", null, session)
        (0 until call("output_count", JAVA_INT, session) as Int).associate { index ->
            val name = call("output_name", ADDRESS, session, index) as MemorySegment
            val size = call("output_size", JAVA_INT, session, index) as Int
            val values = arena.allocate(JAVA_FLOAT, size.toLong())
            call("read", null, session, index, values)
            name.reinterpret(Long.MAX_VALUE).getString(0) to values.toArray(JAVA_FLOAT)
        }
    }
}

private val library = SymbolLookup.libraryLookup(File("liblitert.so").absolutePath, Arena.global())

private fun call(name: String, result: MemoryLayout?, vararg arguments: Any?): Any? {
    val layouts = arguments.map { if (it is Int) JAVA_INT else ADDRESS }.toTypedArray()
    val signature = result?.let { FunctionDescriptor.of(it, *layouts) }
        ?: FunctionDescriptor.ofVoid(*layouts)
    return Linker.nativeLinker().downcallHandle(library.find("litert_$name").get(), signature)
        .invokeWithArguments(*arguments)
}
