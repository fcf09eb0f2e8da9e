import java.time.ZoneId;
import java.util.Locale;
import java.util.TimeZone;

/** Prints zones.txt. Run it on Java 8, as Oozie runs. */
public class Zones {
    public static void main(String[] args) {
        for (String id : TimeZone.getAvailableIDs()) {
            TimeZone zone = TimeZone.getTimeZone(id);
            String rules = ZoneId.SHORT_IDS.getOrDefault(id, id);
            System.out.println(id + " " + (rules.contains("/") ? rules : id)
                    + " " + zone.getDisplayName(false, TimeZone.SHORT, Locale.US)
                    + " " + zone.getDisplayName(true, TimeZone.SHORT, Locale.US));
        }
    }
}
