import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.quotas.QuotaSettingsFactory;
import org.apache.hadoop.hbase.quotas.SpaceViolationPolicy;
import org.apache.hadoop.hbase.quotas.ThrottleType;
import org.apache.hadoop.hbase.security.access.AccessControlClient;
import org.apache.hadoop.hbase.security.access.Permission;
import org.apache.hadoop.hbase.security.visibility.CellVisibility;
import org.apache.hadoop.hbase.security.visibility.VisibilityClient;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * HBase's own client, with its defaults, as the cluster's administrator. It takes commands from standard input,
 * with \xHH for any byte. It answers each with its output, in lines that begin with "> ", and then with the line
 * "done" or with an error.
 *
 * <pre>
 * create TABLE DEFINITION...     alter TABLE DEFINITION...      settings TABLE FAMILY     scan TABLE
 * put TABLE ROW F:Q VALUE [ttl=MS | at=TIMESTAMP | label=LABEL | reader=USER]...
 * append TABLE ROW F:Q VALUE     incr TABLE ROW F:Q N           delete TABLE ROW [TIMESTAMP]
 * grant TABLE USER R|RW [FAMILY [QUALIFIER]]                    authorize USER LABEL
 * throttle TABLE TYPE LIMIT      fill TABLE                     janitor on|off
 * </pre>
 *
 * A DEFINITION is a family's name or a setting NAME=VALUE. A setting belongs to the family before it, or else to
 * the table. One with a dot in its name goes into the family's configuration, and any other is an attribute.
 * "fill" gives the table a space quota that one flushed cell exceeds.
 */
public class Peer {
    static Connection connection;
    static Admin admin;

    public static void main(String[] arguments) throws IOException {
        Configuration configuration = HBaseConfiguration.create();
        File keytab = new File(System.getenv("CLUSTER_DIR"), "admin.keytab");
        if (keytab.exists()) {
            UserGroupInformation.setConfiguration(configuration);
            UserGroupInformation.loginUserFromKeytab("admin", keytab.getPath());
        }
        connection = ConnectionFactory.createConnection(configuration);
        admin = connection.getAdmin();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            try {
                run(line.split(" "));
                System.out.println("done");
            } catch (Throwable failure) {
                System.out.println(failure.toString().lines().findFirst().get());
            }
        }
        System.exit(0);
    }

    static void run(String[] words) throws Throwable {
        switch (words[0]) {
            case "janitor" -> admin.enableCatalogJanitor(words[1].equals("on"));
            case "authorize" -> {
                VisibilityClient.addLabel(connection, words[2]);
                VisibilityClient.setAuths(connection, new String[] {words[2]}, words[1]);
            }
            default -> {
                try (Table table = connection.getTable(TableName.valueOf(words[1]))) {
                    run(words[0], table, Arrays.asList(words).subList(2, words.length));
                }
            }
        }
    }

    static void run(String command, Table table, List<String> words) throws Throwable {
        TableName name = table.getName();
        switch (command) {
            case "create" -> admin.createTable(define(TableDescriptorBuilder.newBuilder(name).build(), words));
            case "alter" -> admin.modifyTable(define(table.getDescriptor(), words));
            case "settings" -> showSettings(table.getDescriptor().getColumnFamily(bytes(words, 0)));
            case "grant" -> AccessControlClient.grant(connection, name, words.get(0), bytes(words, 2),
                    bytes(words, 3), new Permission(bytes(words, 1)).getActions());
            case "throttle" -> admin.setQuota(QuotaSettingsFactory.throttleTable(name,
                    ThrottleType.valueOf(words.get(0)), Long.parseLong(words.get(1)), TimeUnit.SECONDS));
            case "fill" -> admin.setQuota(
                    QuotaSettingsFactory.limitTableSpace(name, 1, SpaceViolationPolicy.NO_INSERTS));
            case "delete" -> table.delete(
                    new Delete(bytes(words, 0), words.size() > 1 ? Long.parseLong(words.get(1)) : Long.MAX_VALUE));
            case "scan" -> scan(table);
            default -> write(command, table, words);
        }
    }

    static byte[] bytes(List<String> words, int index) {
        return index < words.size() ? Bytes.toBytesBinary(words.get(index)) : null;
    }

    static TableDescriptor define(TableDescriptor old, List<String> definitions) {
        TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(old);
        ColumnFamilyDescriptorBuilder family = null;
        for (String definition : definitions) {
            String[] pair = definition.split("=", 2);
            byte[] name = Bytes.toBytesBinary(pair[0]);
            if (pair.length == 1) {
                family = old.hasColumnFamily(name)
                        ? ColumnFamilyDescriptorBuilder.newBuilder(old.getColumnFamily(name))
                        : ColumnFamilyDescriptorBuilder.newBuilder(name);
            } else if (family == null) {
                table.setValue(name, Bytes.toBytesBinary(pair[1]));
                continue;
            } else if (pair[0].contains(".")) {
                family.setConfiguration(pair[0], pair[1]);
            } else {
                family.setValue(name, Bytes.toBytesBinary(pair[1]));
            }
            table.removeColumnFamily(family.build().getName()).setColumnFamily(family.build());
        }
        return table.build();
    }

    static void showSettings(ColumnFamilyDescriptor family) {
        family.getValues().forEach((name, value) -> System.out.printf("> attribute %s=%s%n",
                Bytes.toStringBinary(name.copyBytes()), Bytes.toStringBinary(value.copyBytes())));
        family.getConfiguration().forEach((name, value) -> System.out.printf("> configuration %s=%s%n", name, value));
    }

    static void write(String command, Table table, List<String> words) throws IOException {
        byte[] row = bytes(words, 0);
        byte[][] column = CellUtil.parseColumn(bytes(words, 1));
        byte[] value = bytes(words, 2);
        switch (command) {
            case "put" -> table.put(withOptions(new Put(row), words.subList(3, words.size()))
                    .addColumn(column[0], column[1], value));
            case "append" -> table.append(new Append(row).addColumn(column[0], column[1], value));
            case "incr" -> table.incrementColumnValue(row, column[0], column[1], Long.parseLong(words.get(2)));
            default -> throw new IllegalArgumentException(command);
        }
    }

    static Put withOptions(Put put, List<String> options) {
        for (String option : options) {
            String[] pair = option.split("=", 2);
            switch (pair[0]) {
                case "ttl" -> put.setTTL(Long.parseLong(pair[1]));
                case "at" -> put.setTimestamp(Long.parseLong(pair[1]));
                case "label" -> put.setCellVisibility(new CellVisibility(pair[1]));
                case "reader" -> put.setACL(pair[1], new Permission(Permission.Action.READ));
                default -> throw new IllegalArgumentException(option);
            }
        }
        return put;
    }

    static void scan(Table table) throws IOException {
        try (ResultScanner results = table.getScanner(new Scan().readAllVersions())) {
            for (Result result : results) {
                for (Cell cell : result.rawCells()) {
                    System.out.printf("> %s %s:%s %s%n", Bytes.toStringBinary(result.getRow()),
                            Bytes.toStringBinary(CellUtil.cloneFamily(cell)),
                            Bytes.toStringBinary(CellUtil.cloneQualifier(cell)),
                            Bytes.toStringBinary(CellUtil.cloneValue(cell)));
                }
            }
        }
    }
}
