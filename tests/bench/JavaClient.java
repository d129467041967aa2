import java.io.IOException;
import java.io.OutputStream;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.filter.FirstKeyOnlyFilter;
import org.apache.hadoop.hbase.filter.KeyOnlyFilter;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * HBase's Java client at the work of cluster.sh. With a table alone it reads one cell and ends. Otherwise it stays
 * warm and takes lines from standard input, "calls TABLE COUNT" or "bulk TABLE IN_CSV OUT_CSV". For each piece of
 * work it prints its name, then microseconds a call or row of wall time and of its own CPU; and at last "done".
 */
public class JavaClient {
    static final byte[] FAMILY = Bytes.toBytes("cf");
    static final byte[] QUALIFIER = Bytes.toBytes("a");
    static final byte[] VALUE = Bytes.toBytes("a value of about the size that a small cell has");

    interface Work {
        /** Returns the number of calls or rows. */
        long run() throws IOException;
    }

    public static void main(String[] arguments) throws IOException {
        try (Connection connection = ConnectionFactory.createConnection()) {
            if (arguments.length == 1) {
                get(connection.getTable(TableName.valueOf(arguments[0])), 1);
                return;
            }
            BufferedReader input = new BufferedReader(new java.io.InputStreamReader(System.in));
            for (String line; (line = input.readLine()) != null; System.out.println("done")) {
                String[] words = line.split(" ");
                Table table = connection.getTable(TableName.valueOf(words[1]));
                if (words[0].equals("calls")) {
                    measure("put", () -> put(table, Long.parseLong(words[2])));
                    measure("get", () -> get(table, Long.parseLong(words[2])));
                } else {
                    measure("import", () -> load(connection, table.getName(), Path.of(words[2])));
                    measure("export", () -> export(table, Path.of(words[3])));
                    measure("count", () -> count(table));
                }
            }
        }
    }

    static void measure(String name, Work work) throws IOException {
        var system = (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        long wall = System.nanoTime();
        long cpu = system.getProcessCpuTime();
        double scale = 1000.0 * work.run();
        System.out.println(name + " " + (System.nanoTime() - wall) / scale + " "
                + (system.getProcessCpuTime() - cpu) / scale);
    }

    static byte[] key(long number) {
        return Bytes.toBytes("k" + Long.toString(1_000_000_000 + number).substring(1));
    }

    static long put(Table table, long count) throws IOException {
        for (long n = 0; n < count; n++) {
            table.put(new Put(key(n)).addColumn(FAMILY, QUALIFIER, VALUE));
        }
        return count;
    }

    static long get(Table table, long count) throws IOException {
        for (long n = 0; n < count; n++) {
            if (!Arrays.equals(table.get(new Get(key(n))).value(), VALUE)) {
                throw new IOException("a get gave another value");
            }
        }
        return count;
    }

    static long load(Connection connection, TableName name, Path file) throws IOException {
        long rows = 0;
        try (BufferedMutator mutator = connection.getBufferedMutator(name);
                BufferedReader lines = Files.newBufferedReader(file)) {
            byte[][] qualifiers = Bytes.toByteArrays(lines.readLine().replace("cf:", "").split(","));
            for (String line; (line = lines.readLine()) != null; rows++) {
                byte[][] fields = Bytes.toByteArrays(line.split(","));
                Put put = new Put(fields[0]);
                for (int i = 1; i < fields.length; i++) {
                    put.addColumn(FAMILY, qualifiers[i], fields[i]);
                }
                mutator.mutate(put);
            }
        }
        return rows;
    }

    static long export(Table table, Path file) throws IOException {
        long rows = 0;
        try (ResultScanner results = table.getScanner(new Scan().setCacheBlocks(false));
                OutputStream out = new BufferedOutputStream(Files.newOutputStream(file), 1 << 20)) {
            for (Result result; (result = results.next()) != null; rows++) {
                out.write(result.getRow());
                for (Cell cell : result.rawCells()) {
                    out.write(',');
                    out.write(cell.getValueArray(), cell.getValueOffset(), cell.getValueLength());
                }
                out.write('\n');
            }
        }
        return rows;
    }

    static long count(Table table) throws IOException {
        long rows = 0;
        Scan scan = new Scan().setCacheBlocks(false)
                .setFilter(new FilterList(new FirstKeyOnlyFilter(), new KeyOnlyFilter()));
        try (ResultScanner results = table.getScanner(scan)) {
            while (results.next() != null) {
                rows++;
            }
        }
        return rows;
    }
}
