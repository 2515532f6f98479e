// Records an analog accelerometer, such as an ADXL335 on A0 to A2, as CSV at 115200 baud.
// Send "anna,walk" to record Anna walking, and an empty line to pause.
const unsigned long PERIOD_US = 20000;

char take[40];
size_t typed = 0;
bool recording = false;
unsigned long due = 0;

void setup() {
  Serial.begin(115200);
  Serial.println(F("wearer,activity,x,y,z"));
}

void loop() {
  const int c = Serial.read();
  if (c == '\n') {
    take[typed] = '\0';
    recording = typed > 0;
    typed = 0;
    due = micros();
  } else if (c >= ' ' && typed + 1 < sizeof take) {
    take[typed++] = (char)c;
    recording = false;
  }

  if (recording && (long)(micros() - due) >= 0) {
    due += PERIOD_US;
    Serial.print(take);
    for (uint8_t axis = 0; axis < 3; axis++) {
      Serial.print(',');
      Serial.print(analogRead(A0 + axis));
    }
    Serial.println();
  }
}
