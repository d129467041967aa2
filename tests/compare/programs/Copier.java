import static java.nio.file.StandardOpenOption.*;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/**
 * Copier WAY FROM TO [FROM TO...] copies each FROM to its TO in that way.
 * Copier count FILE TIMES adds 1 to the number in FILE that many times, under a lock of fcntl.
 */
class Copier {
    public static void main(String[] arguments) throws IOException {
        for (int i = 1; i < arguments.length; i += 2) {
            Path from = Path.of(arguments[i]), to = Path.of(arguments[i + 1]);
            switch (arguments[0]) {
                case "readAllBytes" -> Files.write(to, Files.readAllBytes(from));
                case "copy" -> Files.copy(from, to, StandardCopyOption.REPLACE_EXISTING);
                case "transferTo", "map" -> copyByChannel(from, to, arguments[0].equals("map"));
                case "count" -> count(arguments[i], Integer.parseInt(arguments[i + 1]));
                default -> throw new IllegalArgumentException(arguments[0]);
            }
        }
    }

    static void copyByChannel(Path from, Path to, boolean mapped) throws IOException {
        try (var source = FileChannel.open(from); var target = FileChannel.open(to, WRITE, CREATE, TRUNCATE_EXISTING)) {
            for (long done = 0, size = source.size(); done < size; ) {
                done += mapped ? target.write(source.map(FileChannel.MapMode.READ_ONLY, done, size - done))
                               : source.transferTo(done, size - done, target);
            }
        }
    }

    /** The file stays open throughout, so only the lock can bring it up to date. */
    static void count(String name, int times) throws IOException {
        try (var file = new RandomAccessFile(name, "rw")) {
            for (int i = 0; i < times; i++) {
                try (var lock = file.getChannel().lock()) {
                    file.seek(0);
                    int number = Integer.parseInt(file.readLine());
                    file.seek(0);
                    file.writeBytes(Integer.toString(number + 1));
                }
            }
        }
    }
}
