import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.security.access.AccessControlClient;
import org.apache.hadoop.hbase.security.access.Permission;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * HBase's own client, with its defaults. It takes commands from standard input, with \xHH for any byte:
 *
 * <pre>
 * create TABLE FAMILY       put TABLE ROW F:Q VALUE [TTL_MS]    incr TABLE ROW F:Q N     scan TABLE
 * grant TABLE USER R|RW     append TABLE ROW F:Q VALUE          delete TABLE ROW
 * label TABLE NAME VALUE
 * </pre>
 */
public class Peer {
    public static void main(String[] arguments) throws Throwable {
        Configuration configuration = HBaseConfiguration.create();
        String keytab = System.getenv("PEER_KEYTAB");
        if (keytab != null) {
            UserGroupInformation.setConfiguration(configuration);
            UserGroupInformation.loginUserFromKeytab("admin", keytab);
        }
        try (Connection connection = ConnectionFactory.createConnection(configuration);
                BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
            for (String line; (line = input.readLine()) != null; ) {
                run(connection, line.split(" "));
            }
        }
    }

    static void run(Connection connection, String[] words) throws Throwable {
        TableName name = TableName.valueOf(words[1]);
        try (Table table = connection.getTable(name)) {
            switch (words[0]) {
                case "create" -> connection.getAdmin().createTable(TableDescriptorBuilder.newBuilder(name)
                        .setColumnFamily(ColumnFamilyDescriptorBuilder.of(words[2])).build());
                case "label" -> connection.getAdmin().modifyTable(TableDescriptorBuilder
                        .newBuilder(table.getDescriptor())
                        .setValue(Bytes.toBytes(words[2]), Bytes.toBytesBinary(words[3])).build());
                case "grant" -> AccessControlClient.grant(connection, name, words[2], null, null,
                        new Permission(Bytes.toBytes(words[3])).getActions());
                case "delete" -> table.delete(new Delete(Bytes.toBytesBinary(words[2])));
                case "scan" -> scan(table);
                default -> write(table, words);
            }
        }
    }

    static void write(Table table, String[] words) throws IOException {
        byte[] row = Bytes.toBytesBinary(words[2]);
        byte[][] column = CellUtil.parseColumn(Bytes.toBytesBinary(words[3]));
        byte[] value = Bytes.toBytesBinary(words[4]);
        switch (words[0]) {
            case "put" -> {
                Put put = new Put(row).addColumn(column[0], column[1], value);
                table.put(words.length > 5 ? put.setTTL(Long.parseLong(words[5])) : put);
            }
            case "append" -> table.append(new Append(row).addColumn(column[0], column[1], value));
            case "incr" -> table.incrementColumnValue(row, column[0], column[1], Long.parseLong(words[4]));
            default -> throw new IllegalArgumentException(words[0]);
        }
    }

    static void scan(Table table) throws IOException {
        try (ResultScanner results = table.getScanner(new Scan().readAllVersions())) {
            for (Result result : results) {
                for (Cell cell : result.rawCells()) {
                    System.out.printf("%s %s:%s %s%n", Bytes.toStringBinary(result.getRow()),
                            Bytes.toStringBinary(CellUtil.cloneFamily(cell)),
                            Bytes.toStringBinary(CellUtil.cloneQualifier(cell)),
                            Bytes.toStringBinary(CellUtil.cloneValue(cell)));
                }
            }
        }
    }
}
